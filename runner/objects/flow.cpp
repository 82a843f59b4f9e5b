#include "runner/objects/flow.hpp"

namespace hcasim::runner {
namespace {

/// An `ibv_flow_attr` and the specs that follow it.
class FlowAttr {
 public:
  template <class Spec>
  void add(Spec spec) {
    spec.size = sizeof spec;
    const auto* const start = reinterpret_cast<const uint8_t*>(&spec);
    bytes_.insert(bytes_.end(), start, start + sizeof spec);
    ++count_;
  }

  ibv_flow_attr* finish(ibv_flow_attr attr) {
    attr.size = bytes_.size();
    attr.num_of_specs = count_;
    return new (bytes_.data()) ibv_flow_attr(attr);
  }

 private:
  std::vector<uint8_t> bytes_ = std::vector<uint8_t>(sizeof(ibv_flow_attr));
  uint8_t count_ = 0;
};

/// The stated masks, and a full one for each other field that has a value.
FlowFields masks_of(const RuleSpec& spec) {
  FlowFields mask = spec.mask;
  const auto fill = [&](auto member, auto full) {
    if (mask.*member && !(spec.value.*member))
      refuse(mask.place, "mask: it names a field that the rule gives no value");
    if (spec.value.*member && !(mask.*member)) mask.*member = full;
  };
  using F = FlowFields;
  Gid whole_address;
  whole_address.fill(0xff);
  for (const auto member : {&F::dst_mac, &F::src_mac}) fill(member, Mac{be48(0).max()});
  for (const auto member : {&F::ether_type, &F::src_port, &F::dst_port}) fill(member, 0xffff);
  for (const auto member : {&F::src_ip, &F::dst_ip}) fill(member, whole_address);
  fill(&F::vlan_tag, kVlanIdMask);
  return mask;
}

ibv_flow_eth_filter ethernet_filter(const FlowFields& fields) {
  ibv_flow_eth_filter filter{.ether_type = htobe16(fields.ether_type.value_or(0)),
                             .vlan_tag = htobe16(fields.vlan_tag.value_or(0))};
  be48(0).set(filter.dst_mac, fields.dst_mac.value_or(Mac{}));
  be48(0).set(filter.src_mac, fields.src_mac.value_or(Mac{}));
  return filter;
}

ibv_flow_ipv4_filter ipv4_filter(const FlowFields& fields) {
  const auto address = [](const std::optional<Gid>& gid) {
    return htobe32(be32(kIpv4InGid).get<uint32_t>(gid.value_or(Gid{})));
  };
  return {address(fields.src_ip), address(fields.dst_ip)};
}

ibv_flow_ipv6_filter ipv6_filter(const FlowFields& fields) {
  ibv_flow_ipv6_filter filter{};
  std::ranges::copy(fields.src_ip.value_or(Gid{}), filter.src_ip);
  std::ranges::copy(fields.dst_ip.value_or(Gid{}), filter.dst_ip);
  return filter;
}

ibv_flow_tcp_udp_filter port_filter(const FlowFields& fields) {
  return {htobe16(fields.dst_port.value_or(0)), htobe16(fields.src_port.value_or(0))};
}

}  // namespace

Flow::Flow(const RuleSpec& flow_spec, Qp& qp)
    : Object("flow", flow_spec, qp.host), spec(flow_spec), qp_(qp) {
  const FlowFields& value = spec.value;
  if ((value.src_port || value.dst_port) && !spec.l4)
    refuse(place, "a rule with a port needs 'l4: tcp' or 'l4: udp'");
  if (value.src_ip && value.dst_ip && is_ipv4(*value.src_ip) != is_ipv4(*value.dst_ip))
    refuse(place, "src_ip and dst_ip must both be IPv4 or both be IPv6");
}

int Flow::create() {
  qp_.require(place);
  const FlowFields& value = spec.value;
  const FlowFields mask = masks_of(spec);
  FlowAttr attr;
  if (value.dst_mac || value.src_mac || value.ether_type || value.vlan_tag)
    attr.add(
        ibv_flow_spec_eth{IBV_FLOW_SPEC_ETH, 0, ethernet_filter(value), ethernet_filter(mask)});
  if (const std::optional<Gid> ip = value.src_ip ? value.src_ip : value.dst_ip) {
    if (is_ipv4(*ip)) {
      attr.add(ibv_flow_spec_ipv4{IBV_FLOW_SPEC_IPV4, 0, ipv4_filter(value), ipv4_filter(mask)});
    } else {
      attr.add(ibv_flow_spec_ipv6{IBV_FLOW_SPEC_IPV6, 0, ipv6_filter(value), ipv6_filter(mask)});
    }
  }
  if (spec.l4) attr.add(ibv_flow_spec_tcp_udp{*spec.l4, 0, port_filter(value), port_filter(mask)});
  if (spec.flow_tag)
    attr.add(ibv_flow_spec_action_tag{IBV_FLOW_SPEC_ACTION_TAG, 0, *spec.flow_tag});
  if (spec.drop) attr.add(ibv_flow_spec_action_drop{IBV_FLOW_SPEC_ACTION_DROP});
  handle_ = ibv_create_flow(
      qp_.handle,
      attr.finish({.type = spec.type,
                   .priority = spec.priority,
                   .port = 1,
                   .flags = spec.dont_trap ? uint32_t{IBV_FLOW_ATTR_FLAGS_DONT_TRAP} : 0}));
  return errno_unless(handle_);
}

}  // namespace hcasim::runner
