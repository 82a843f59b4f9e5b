#pragma once

#include "tests/fuzz/targets/uverbs/context.hpp"

namespace hcasim::fuzz {

/// A spec whose value and mask are the same.
template <class Filter>
Input flow_spec(uint32_t type, const Filter& filter) {
  return joined(type, static_cast<uint16_t>(8 + 2 * sizeof filter), uint16_t{0}, filter, filter);
}

inline uint32_t steer_to(Script& s, Made qp, ibv_flow_attr_type type,
                         const std::vector<Input>& specs = {}, uint16_t priority = 0) {
  Input all;
  for (const Input& spec : specs) all.insert(all.end(), spec.begin(), spec.end());
  Input command = joined(uint32_t{0}, qp.handle,
                         ib_uverbs_flow_attr{.type = type,
                                             .size = static_cast<uint16_t>(all.size()),
                                             .priority = priority,
                                             .num_of_specs = static_cast<uint8_t>(specs.size()),
                                             .port = 1});
  command.insert(command.end(), all.begin(), all.end());
  s.command(kExtended | IB_USER_VERBS_EX_CMD_CREATE_FLOW, command);
  return s.answer<ib_uverbs_create_flow_resp>(UVERBS_ATTR_CORE_OUT).flow_handle;
}

inline void raw_packets(Script& s) {
  Context context(s);
  const Made qp = context.create_qp(IB_UVERBS_QPT_RAW_PACKET);
  context.modify(qp, IBV_QPS_INIT, IBV_QP_PORT);
  context.modify(qp, IBV_QPS_RTR);
  context.modify(qp, IBV_QPS_RTS);
  s.command(IB_USER_VERBS_CMD_QUERY_QP, joined(ib_uverbs_query_qp{0, qp.handle}));
  const std::vector specs{
      flow_spec(IBV_FLOW_SPEC_ETH, ib_uverbs_flow_eth_filter{{255, 255, 255, 255, 255, 255}}),
      flow_spec(IBV_FLOW_SPEC_IPV4, ib_uverbs_flow_ipv4_filter{.dst_ip = ~0U}),
      flow_spec(IBV_FLOW_SPEC_UDP, ib_uverbs_flow_tcp_udp_filter{.dst_port = 0xffff})};
  const uint32_t flow = steer_to(s, qp, IBV_FLOW_ATTR_NORMAL, specs);
  steer_to(s, qp, IBV_FLOW_ATTR_NORMAL, specs, 1);
  steer_to(s, qp, IBV_FLOW_ATTR_ALL_DEFAULT);
  steer_to(s, qp, IBV_FLOW_ATTR_SNIFFER);
  s.destroy(UVERBS_OBJECT_FLOW, UVERBS_METHOD_FLOW_DESTROY, flow);
}

inline void rss(Script& s) {
  Context context(s);
  std::vector<Attribute> attributes{
      {UVERBS_ATTR_CREATE_WQ_HANDLE},
      {UVERBS_ATTR_CREATE_WQ_PD_HANDLE, context.pd.handle},
      {UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, context.cq.handle},
      {UVERBS_ATTR_CREATE_WQ_TYPE, IB_UVERBS_WQT_RQ},
      in(UVERBS_ATTR_UHW_IN, mlx5_ib_create_wq{s.pages(1), s.pages(1), 4, 4})};
  // A call that lacks an attribute makes nothing.
  s.next_error = EINVAL;
  s.ioctl(UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, attributes);
  attributes.push_back(in(UVERBS_ATTR_CREATE_WQ_USER_HANDLE, 5L));
  const uint32_t queue = s.ioctl(UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, attributes);
  s.command(kExtended | IB_USER_VERBS_EX_CMD_MODIFY_WQ,
            joined(ib_uverbs_ex_modify_wq{IBV_WQ_ATTR_STATE, queue, IBV_WQS_RDY}));
  s.command(kExtended | IB_USER_VERBS_EX_CMD_CREATE_RWQ_IND_TBL, joined(0, 1, queue, queue));
  const uint32_t table =
      s.answer<ib_uverbs_ex_create_rwq_ind_table_resp>(UVERBS_ATTR_CORE_OUT).ind_tbl_handle;
  attributes = {{UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE, table},
                {UVERBS_ATTR_CREATE_QP_PD_HANDLE, context.pd.handle},
                {UVERBS_ATTR_CREATE_QP_TYPE, IB_UVERBS_QPT_RAW_PACKET},
                in(UVERBS_ATTR_UHW_IN,
                   mlx5_ib_create_qp_rss{MLX5_RX_HASH_SRC_IPV4, MLX5_RX_HASH_FUNC_TOEPLITZ, 40})};
  s.next_error = EINVAL;
  s.ioctl(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, attributes);
  const Made qp = context.create_qp(IB_UVERBS_QPT_RAW_PACKET, attributes);
  s.destroy(UVERBS_OBJECT_FLOW, UVERBS_METHOD_FLOW_DESTROY,
            steer_to(s, qp, IBV_FLOW_ATTR_NORMAL,
                     {flow_spec(IBV_FLOW_SPEC_IPV6, ib_uverbs_flow_ipv6_filter{.src_ip = {255}}),
                      flow_spec(IBV_FLOW_SPEC_ACTION_TAG, uint32_t{7})}));
  s.destroy(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, qp.handle);
  s.destroy(UVERBS_OBJECT_RWQ_IND_TBL, UVERBS_METHOD_RWQ_IND_TBL_DESTROY, table);
  s.destroy(UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_DESTROY, queue);
}

}  // namespace hcasim::fuzz
