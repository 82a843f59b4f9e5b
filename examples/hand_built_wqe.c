// Builds one mlx5 WQE by hand, with a mistake in it. docs/hand-built-wqes.md shows what follows.

#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* need(void* object, const char* call) {
  if (object != NULL) return object;
  perror(call);
  exit(2);
}

static void modify(struct ibv_qp* qp, struct ibv_qp_attr attr, int mask) {
  if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask) != 0) need(NULL, "ibv_modify_qp");
}

static void connect_to_itself(struct ibv_qp* qp) {
  struct ibv_port_attr port;
  ibv_query_port(qp->context, 1, &port);
  modify(qp,
         (struct ibv_qp_attr){
             .qp_state = IBV_QPS_INIT, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE, .port_num = 1},
         IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
  modify(qp,
         (struct ibv_qp_attr){.qp_state = IBV_QPS_RTR,
                              .path_mtu = IBV_MTU_1024,
                              .dest_qp_num = qp->qp_num,
                              .ah_attr = {.dlid = port.lid, .port_num = 1}},
         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
             IBV_QP_MIN_RNR_TIMER);
  modify(qp, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTS, .timeout = 14},
         IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
             IBV_QP_MAX_QP_RD_ATOMIC);
}

/// An RDMA WRITE of inline text to address 0 of `rkey`, as the QP's first WQE.
static void post_write(struct ibv_qp* qp, uint32_t rkey, const char* text, uint32_t length) {
  struct mlx5dv_qp queues = {0};
  mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {qp, &queues}}, MLX5DV_OBJ_QP);

  struct mlx5_wqe_ctrl_seg* control = queues.sq.buf;
  struct mlx5_wqe_raddr_seg* remote = (void*)(control + 1);
  struct mlx5_wqe_inl_data_seg* data = (void*)(remote + 1);
  const uint8_t segments = 2 + (length + 15) / 16;
  mlx5dv_set_ctrl_seg(control, 0, MLX5_OPCODE_RDMA_WRITE, 0, qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE,
                      segments, 0, 0);
  *remote = (struct mlx5_wqe_raddr_seg){.rkey = htobe32(rkey)};
  data->byte_count = htobe32(MLX5_INLINE_SEG | length);
  memcpy(data + 1, text, length);

  __sync_synchronize();
  queues.dbrec[MLX5_SND_DBR] = htobe32(1);
  __sync_synchronize();
  *(volatile uint64_t*)queues.bf.reg = *(uint64_t*)control;
}

int main(void) {
  static _Alignas(4096) char target[17];
  struct ibv_device** devices = need(ibv_get_device_list(NULL), "ibv_get_device_list");
  while (*devices != NULL && strcmp(ibv_get_device_name(*devices), "mlx5_0") != 0) ++devices;
  struct ibv_context* context = need(ibv_open_device(need(*devices, "mlx5_0")), "ibv_open_device");
  struct ibv_pd* pd = need(ibv_alloc_pd(context), "ibv_alloc_pd");
  struct ibv_cq* cq = need(ibv_create_cq(context, 4, NULL, NULL, 0), "ibv_create_cq");
  const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
  struct ibv_mr* region = need(ibv_reg_mr_iova(pd, target, sizeof target, 0, access), "ibv_reg_mr");
  struct ibv_qp_init_attr attr = {
      .send_cq = cq, .recv_cq = cq, .cap = {.max_send_wr = 4}, .qp_type = IBV_QPT_RC};
  struct ibv_qp* qp = need(ibv_create_qp(pd, &attr), "ibv_create_qp");
  connect_to_itself(qp);

  post_write(qp, region->rkey, "built by my hand", 16);
  struct ibv_wc wc;
  while (ibv_poll_cq(cq, 1, &wc) == 0) {
  }
  printf("%s: '%s'\n", ibv_wc_status_str(wc.status), target);
  return wc.status != IBV_WC_SUCCESS;
}
