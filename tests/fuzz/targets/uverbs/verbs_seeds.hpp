#pragma once

#include <fcntl.h>

#include "firmware_if/mlx4/bar.hpp"
#include "firmware_if/mlx5/bar.hpp"
#include "tests/fuzz/targets/uverbs/context.hpp"

// What libibverbs and the providers ask for. Some objects are left for the closing of the file.
namespace hcasim::fuzz {

inline constexpr uint32_t kPortAndPkey = IBV_QP_PORT | IBV_QP_PKEY_INDEX;
inline constexpr uint32_t kToSend =
    IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;

inline void queries(Script& s) {
  const Context context(s);
  s.command(IB_USER_VERBS_CMD_QUERY_DEVICE, {});
  s.command(kExtended | IB_USER_VERBS_EX_CMD_QUERY_DEVICE, joined(ib_uverbs_ex_query_device{}));
  s.ioctl(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT,
          {{UVERBS_ATTR_QUERY_PORT_PORT_NUM, 1}, out(UVERBS_ATTR_QUERY_PORT_RESP, 48)});
  s.ioctl(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY,
          {{UVERBS_ATTR_QUERY_GID_ENTRY_PORT, 1},
           {UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX, 0},
           out(UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, 32)});
  s.ioctl(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE,
          {{UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE, 32},
           out(UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, 512)});
  s.call(Action::find_neighbour, joined(shim::NeighbourQuery{.gid = {0xff}}));
  if (s.mlx4) return;
  s.call(Action::read_clock);
  const ib_uverbs_create_ah address{
      .pd_handle = context.pd.handle,
      .attr = {.grh = {.dgid = {0xff}}, .is_global = 1, .port_num = 1}};
  s.destroy(UVERBS_OBJECT_AH, UVERBS_METHOD_AH_DESTROY,
            s.command(IB_USER_VERBS_CMD_CREATE_AH, joined(address)));
}

inline void keys(Script& s) {
  const Context context(s);
  const uint32_t pd = context.pd.handle;
  const uint64_t start = s.pages(3) + 8;
  const uint32_t region = s.command(IB_USER_VERBS_CMD_REG_MR,
                                    joined(ib_uverbs_reg_mr{0, start, 5000, start, pd, 0x1f}));
  s.command(
      IB_USER_VERBS_CMD_REREG_MR,
      joined(ib_uverbs_rereg_mr{0, region, IBV_REREG_MR_FLAGS_SUPPORTED, start, 9000, 8, pd, 1}));
  const uint32_t window =
      s.command(IB_USER_VERBS_CMD_ALLOC_MW, joined(ib_uverbs_alloc_mw{0, pd, IBV_MW_TYPE_2}));
  s.destroy(UVERBS_OBJECT_MW, UVERBS_METHOD_MW_DESTROY, window);
  s.destroy(UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY, region);
  if (s.mlx4) return s.destroy(UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY, pd);

  const uint32_t memory = s.ioctl(UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC,
                                  {{UVERBS_ATTR_ALLOC_DM_HANDLE},
                                   in(UVERBS_ATTR_ALLOC_DM_LENGTH, 5000L),
                                   in(UVERBS_ATTR_ALLOC_DM_ALIGNMENT, 6)});
  s.destroy(UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY,
            s.ioctl(UVERBS_OBJECT_MR, UVERBS_METHOD_DM_MR_REG,
                    {{UVERBS_ATTR_REG_DM_MR_HANDLE},
                     in(UVERBS_ATTR_REG_DM_MR_OFFSET, 100L),
                     in(UVERBS_ATTR_REG_DM_MR_LENGTH, 4500L),
                     {UVERBS_ATTR_REG_DM_MR_PD_HANDLE, pd},
                     in(UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS, IBV_ACCESS_ZERO_BASED | 0xf),
                     {UVERBS_ATTR_REG_DM_MR_DM_HANDLE, memory}}));
  s.destroy(UVERBS_OBJECT_DM, UVERBS_METHOD_DM_FREE, memory);
}

/// Arms the CQ, and posts a signalled NOP to the last QP that was made.
inline void post_nop(Script& s, const Context& context, Made qp) {
  std::array<uint8_t, 8> arm{};
  be8(0).set(arm, s.mlx4 ? 2 : 0);
  be24(s.mlx4 ? 1 : 5).set(arm, context.cq.number);
  s.call(Action::ring, s.mlx4 ? mlx4::kCqDoorbell : mlx5::kCqDoorbell, arm);

  std::array<uint8_t, 16> wqe{};
  be32(4).set(wqe, s.mlx4 ? 1 : qp.number << 8 | 1);
  be8(11).set(wqe, s.mlx4 ? 0xc : 0x8);
  s.call(Action::store, context.last_ring + (s.mlx4 ? 0 : 256), wqe);
  s.call(Action::store, context.last_record, std::array<uint8_t, 8>{0, 0, 0, 2, 0, 0, 0, 1});
  if (s.mlx4) be24(0).set(wqe, qp.number);
  s.call(Action::ring, s.mlx4 ? mlx4::kSendDoorbell : mlx5::kBlueFlameRegisters,
         ConstBytes(wqe).first(s.mlx4 ? 4 : 8));
  s.call(Action::wait);
}

inline void connection(Script& s) {
  Context context(s);
  const Made qp = context.create_qp(IB_UVERBS_QPT_RC);
  context.modify(qp, IBV_QPS_INIT, kPortAndPkey | IBV_QP_ACCESS_FLAGS);
  context.modify(qp, IBV_QPS_RTR,
                 IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
  context.modify(qp, IBV_QPS_RTS, kToSend);
  post_nop(s, context, qp);
  s.command(kExtended | IB_USER_VERBS_EX_CMD_MODIFY_CQ,
            joined(ib_uverbs_ex_modify_cq{context.cq.handle, IBV_CQ_ATTR_MODERATE, {2, 2}}));
  s.command(IB_USER_VERBS_CMD_RESIZE_CQ, joined(ib_uverbs_resize_cq{0, context.cq.handle, 31}),
            joined(mlx5_ib_resize_cq{s.pages(1), 64}));
  context.modify(qp, IBV_QPS_ERR);
  s.call(Action::wait);
  s.command(IB_USER_VERBS_CMD_QUERY_QP, joined(ib_uverbs_query_qp{0, qp.handle}));
  s.destroy(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, qp.handle);
  s.destroy(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, context.cq.handle);
}

inline void datagrams(Script& s) {
  Context context(s);
  const uint32_t srq = context.create_srq(IB_UVERBS_SRQT_BASIC);
  s.command(IB_USER_VERBS_CMD_MODIFY_SRQ, joined(ib_uverbs_modify_srq{srq, IBV_SRQ_LIMIT, 0, 2}));
  s.command(IB_USER_VERBS_CMD_QUERY_SRQ, joined(ib_uverbs_query_srq{0, srq}));
  s.call(Action::watch_doorbells);
  context.create_qp(IB_UVERBS_QPT_UC);
  const Made qp = context.create_qp(IB_UVERBS_QPT_UD, {{UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, srq}});
  context.modify(qp, IBV_QPS_INIT, kPortAndPkey | IBV_QP_QKEY);
  context.modify(qp, IBV_QPS_RTR);
  context.modify(qp, IBV_QPS_RTS, IBV_QP_SQ_PSN);
  post_nop(s, context, qp);
  const Input group = joined(ib_uverbs_attach_mcast{{0xff, 0x12}, qp.handle, 0xc001});
  for (const uint32_t number : {IB_USER_VERBS_CMD_ATTACH_MCAST, IB_USER_VERBS_CMD_DETACH_MCAST,
                                IB_USER_VERBS_CMD_ATTACH_MCAST})
    s.command(number, group);
  s.call(Action::set_link);
}

/// Two files share a domain and a QP.
inline void xrc(Script& s) {
  const Input open = joined(ib_uverbs_open_xrcd{0, 0, O_CREAT});
  Context first(s);
  const uint32_t xrcd = s.command(IB_USER_VERBS_CMD_OPEN_XRCD, open);
  s.destroy(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY,
            first.create_srq(IB_UVERBS_SRQT_XRC, xrcd));
  first.create_qp(IB_UVERBS_QPT_XRC_INI);
  const Made qp =
      first.create_qp(IB_UVERBS_QPT_XRC_TGT, {{UVERBS_ATTR_CREATE_QP_XRCD_HANDLE, xrcd}});
  s.which = 1;
  const Context second(s);
  const uint32_t shared = s.command(IB_USER_VERBS_CMD_OPEN_XRCD, open);
  const uint32_t opened =
      s.command(IB_USER_VERBS_CMD_OPEN_QP,
                joined(ib_uverbs_open_qp{0, 4, shared, qp.number, IB_UVERBS_QPT_XRC_TGT}));
  s.destroy(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, opened);
  s.destroy(UVERBS_OBJECT_XRCD, UVERBS_METHOD_XRCD_DESTROY, shared);
  s.call(Action::close_file);
}

}  // namespace hcasim::fuzz
