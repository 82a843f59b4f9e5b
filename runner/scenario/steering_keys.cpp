#include "runner/scenario/scenario.hpp"

namespace hcasim::runner {

template <>
struct Codec<Mac> {
  static void read(const Key& key, const Node& node, Reading& reading, Mac& out) {
    HexBytes hex;
    Codec<HexBytes>::read(key, node, reading, hex);
    if (hex.bytes.size() != 6) node.refuse("expected a MAC address, such as 02:00:00:00:00:01");
    out = be48(0).get<Mac>(hex.bytes);
  }
};

namespace {

using namespace type;

// clang-format off
const Choices kFlowTypes{"flow type", "ibv_flow_attr_", {
  {"normal", IBV_FLOW_ATTR_NORMAL}, {"all_default", IBV_FLOW_ATTR_ALL_DEFAULT},
  {"mc_default", IBV_FLOW_ATTR_MC_DEFAULT}, {"sniffer", IBV_FLOW_ATTR_SNIFFER}}};
const Choices kL4Types{"transport header", "ibv_flow_spec_", {{"tcp", IBV_FLOW_SPEC_TCP}, {"udp", IBV_FLOW_SPEC_UDP}}};

const Table& field_keys() {
  using S = FlowFields;
  static const Table table = Keys<S>("header fields", "What a frame must have to match a steering rule, or the bits of each that count.")
    .key("dst_mac", &S::dst_mac, text(), "Such as `02:00:00:00:00:01`")
    .key("src_mac", &S::src_mac, text(), "Ignored on mlx4, as by its kernel driver")
    .key("ether_type", &S::ether_type, bits(16), "The one after the VLAN tag. Also ignored on mlx4")
    .key("vlan_tag", &S::vlan_tag, bits(16), "Priority << 13 | VLAN id; by default only the id counts")
    .key("src_ip", &S::src_ip, text(), "An IPv4 address or, on mlx5, an IPv6 address")
    .key("dst_ip", &S::dst_ip, text(), "Likewise")
    .key("src_port", &S::src_port, integer(0, 0xffff), "Of the header that `l4` names")
    .key("dst_port", &S::dst_port, integer(0, 0xffff), "Likewise");
  return table;
}

}  // namespace

const Table& steering_keys() {
  using S = RuleSpec;
  static const Table table = Keys<S>("flows", "Steering rules, made with `ibv_create_flow`. A raw_packet QP gets only the frames that its rules match.")
    .required("qp", &S::qp, name_of("QP"), "Where the frames go")
    .key("later", &S::later, flag(), "Leave it out of set-up, for a `create` step")
    .key("type", &S::type, choice(kFlowTypes), "The default types get what no normal rule takes, or the multicast frames of that. A sniffer gets a copy of every frame that the port sends or receives")
    .key("priority", &S::priority, integer(0, 0xffff), "The matching rule with the lowest number takes the frame")
    .key("dont_trap", &S::dont_trap, flag(), "mlx5: take a copy, and leave the frame to the rules after this one")
    .include(&S::value, field_keys)
    .key("l4", &S::l4, choice(kL4Types), "Only frames with this header")
    .key("mask", &S::mask, record(field_keys), "By default all bits of a stated field count")
    .key("flow_tag", &S::flow_tag, bits(32), "mlx5: 24 bits for the `qpn` field of each frame's CQE")
    .key("drop", &S::drop, flag(), "mlx5: drop the frames instead");
  return table;
}
// clang-format on

}  // namespace hcasim::runner
