#include "rtl_bridge/slots/cqe_writer_ports.hpp"

namespace hcasim::rtl {

void CqeWriterPorts::offer(uint32_t cq, uint32_t consumer, const Completion& completion) {
  if (completion.kind == CompletionKind::resize) require(Feature::resize);
  if (completion.scattered != 0) require(Feature::scatter);
  if (completion.frame) require(Feature::raw_ethernet);

  cpl_cq.set(cq);
  cpl_consumer.set(consumer);
  cpl_kind.set(completion.kind);
  cpl_qpn.set(completion.qpn);
  cpl_user_index.set(completion.user_index);
  cpl_wqe_index.set(completion.wqe_index);
  cpl_wqe_opcode.set(completion.wqe_opcode);
  cpl_solicited.set(completion.solicited);
  cpl_byte_count.set(completion.byte_count);
  cpl_immediate.set(completion.immediate);
  cpl_syndrome.set(completion.syndrome);
  cpl_vendor_error.set(completion.vendor_error);
  cpl_hardware_error.set(completion.hardware_error);
  cpl_hardware_error_type.set(completion.hardware_error_type);
  cpl_xrc.set(completion.xrc_srq.has_value());
  cpl_srqn.set(completion.xrc_srq.value_or(Srqn{}));
  cpl_timestamp.set(completion.timestamp);

  const Origin& origin = completion.origin;
  cpl_ethernet.set(origin.link == LinkType::ethernet);
  cpl_network.set(origin.network);
  cpl_sl.set(origin.sl);
  cpl_path_bits.set(origin.path_bits);
  cpl_slid.set(origin.slid);
  cpl_vlan_present.set(origin.vlan_tag.has_value());
  cpl_vlan_tag.set(origin.vlan_tag.value_or(0));
  cpl_source_qpn.set(origin.qpn);
  cpl_smac.set(origin.smac);

  const FrameStatus frame = completion.frame.value_or(FrameStatus{});
  cpl_frame.set(completion.frame.has_value());
  cpl_l3.set(frame.l3);
  cpl_l4.set(frame.l4);
  cpl_l3_ok.set(frame.l3_ok);
  cpl_l4_ok.set(frame.l4_ok);
  cpl_fragment.set(frame.fragment);
  cpl_vlan_stripped.set(frame.vlan_stripped);
  cpl_l3_sum.set(frame.l3_sum);
  cpl_l4_sum.set(frame.l4_sum);
  cpl_flow_tag.set(frame.flow_tag);
  if (hash) {
    hash->cpl_hash.set(frame.hash);
    hash->cpl_hashed_ip.set(frame.hashed_ip);
    hash->cpl_hashed_ports.set(frame.hashed_ports);
  } else if (frame.hashed_ip != 0 || frame.hashed_ports != 0) {
    throw Refusal(
        "this run spreads frames by RSS, and the block has no ports for the hash: cpl_hash_i, "
        "cpl_hashed_ip_i and cpl_hashed_ports_i");
  }

  cpl_scattered.set(completion.scattered);
  const Bytes payload = cpl_payload.lanes().first<kMaxScatterToCqe>();
  std::ranges::fill(payload, 0);
  std::copy_n(completion.payload.begin(), completion.scattered, payload.begin());
  cpl.offer();
}

void CqeWriterPorts::offer(uint32_t cq, const Doorbell& doorbell) {
  require(Feature::arming);
  arm_cq.set(cq);
  arm_consumer.set(doorbell.index);
  arm_sequence.set(doorbell.sequence);
  arm_solicited.set(doorbell.solicited_only);
  arm.offer();
}

}  // namespace hcasim::rtl
