#include "runner/objects/dc.hpp"

#include <infiniband/mlx5dv.h>

namespace hcasim::runner {
namespace {

constexpr uint64_t kDciOperations =
    IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_SEND_WITH_INV |
    IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ |
    IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;

/// Returns false for an opcode that a DCI does not have.
bool begin_request(ibv_qp_ex* qp, const ibv_send_wr& wr) {
  qp->wr_id = wr.wr_id;
  qp->wr_flags = wr.send_flags;
  const auto& rdma = wr.wr.rdma;
  const auto& atomic = wr.wr.atomic;
  switch (wr.opcode) {
    case IBV_WR_SEND: ibv_wr_send(qp); break;
    case IBV_WR_SEND_WITH_IMM: ibv_wr_send_imm(qp, wr.imm_data); break;
    case IBV_WR_SEND_WITH_INV: ibv_wr_send_inv(qp, wr.invalidate_rkey); break;
    case IBV_WR_RDMA_WRITE: ibv_wr_rdma_write(qp, rdma.rkey, rdma.remote_addr); break;
    case IBV_WR_RDMA_WRITE_WITH_IMM:
      ibv_wr_rdma_write_imm(qp, rdma.rkey, rdma.remote_addr, wr.imm_data);
      break;
    case IBV_WR_RDMA_READ: ibv_wr_rdma_read(qp, rdma.rkey, rdma.remote_addr); break;
    case IBV_WR_ATOMIC_CMP_AND_SWP:
      ibv_wr_atomic_cmp_swp(qp, atomic.rkey, atomic.remote_addr, atomic.compare_add, atomic.swap);
      break;
    case IBV_WR_ATOMIC_FETCH_AND_ADD:
      ibv_wr_atomic_fetch_add(qp, atomic.rkey, atomic.remote_addr, atomic.compare_add);
      break;
    default: return false;
  }
  return true;
}

void set_request_data(ibv_qp_ex* qp, const ibv_send_wr& wr) {
  const std::span sges(wr.sg_list, wr.num_sge);
  if ((wr.send_flags & IBV_SEND_INLINE) == 0)
    return ibv_wr_set_sge_list(qp, sges.size(), sges.data());
  std::vector<ibv_data_buf> pieces;
  for (const ibv_sge& sge : sges) pieces.push_back({reinterpret_cast<void*>(sge.addr), sge.length});
  ibv_wr_set_inline_data_list(qp, pieces.size(), pieces.data());
}

}  // namespace

ibv_qp* create_dc_qp(ibv_context* context, const QpSpec& spec, ibv_qp_init_attr_ex& attr,
                     uint32_t flags) {
  mlx5dv_qp_init_attr dc{
      .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC | MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
      .create_flags = flags};
  attr.qp_type = IBV_QPT_DRIVER;
  attr.cap.max_recv_wr = attr.cap.max_recv_sge = 0;
  if (spec.type == kQptDct) {
    dc.dc_init_attr.dc_type = MLX5DV_DCTYPE_DCT;
    dc.dc_init_attr.dct_access_key = spec.dc_key;
  } else {
    dc.dc_init_attr.dc_type = MLX5DV_DCTYPE_DCI;
    attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    attr.send_ops_flags = kDciOperations;
  }
  return mlx5dv_create_qp(context, &attr, &dc);
}

int required_dc_mask(ibv_qp_type type, ibv_qp_state from, ibv_qp_state to) {
  const bool target = type == kQptDct;
  if (from == IBV_QPS_RESET && to == IBV_QPS_INIT)
    return IBV_QP_PKEY_INDEX | IBV_QP_PORT | (target ? IBV_QP_ACCESS_FLAGS : 0);
  if (from == IBV_QPS_INIT && to == IBV_QPS_RTR)
    return IBV_QP_PATH_MTU | (target ? IBV_QP_AV | IBV_QP_MIN_RNR_TIMER : 0);
  if (from != IBV_QPS_RTR || to != IBV_QPS_RTS) return 0;
  return IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
         IBV_QP_MAX_QP_RD_ATOMIC;
}

int post_to_dci(ibv_qp* dci, std::span<const ibv_send_wr> requests,
                std::span<const DcAddress> addresses) {
  ibv_qp_ex* qp = ibv_qp_to_qp_ex(dci);
  ibv_wr_start(qp);
  for (size_t i = 0; i < requests.size(); ++i) {
    if (!begin_request(qp, requests[i])) {
      ibv_wr_abort(qp);
      return EOPNOTSUPP;
    }
    const auto& [ah, dct, key] = addresses[i];
    mlx5dv_wr_set_dc_addr(mlx5dv_qp_ex_from_ibv_qp_ex(qp), ah, dct, key);
    set_request_data(qp, requests[i]);
  }
  return ibv_wr_complete(qp);
}

}  // namespace hcasim::runner
