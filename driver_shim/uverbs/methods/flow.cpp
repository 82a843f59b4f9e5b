#include <infiniband/verbs.h>

#include "driver_shim/uverbs/methods/methods.hpp"

namespace hcasim::shim {
namespace {

constexpr uint8_t kMostSpecs = 10;

/// A structure from the start of `bytes`, with zeros for what they lack.
template <class T>
T copy_of(ConstBytes bytes) {
  T value{};
  std::ranges::copy(bytes.first(std::min(bytes.size(), sizeof value)), bytes_of(value).begin());
  return value;
}

// Each adds one filter, a value or a mask, to a key. It returns false if it leaves a field out.
bool take(const ib_uverbs_flow_eth_filter& filter, FlowKey& key) {
  key.dmac = be48(0).get<Mac>(filter.dst_mac);
  key.smac = be48(0).get<Mac>(filter.src_mac);
  key.ethertype = be16toh(filter.ether_type);
  key.vlan_tag = be16toh(filter.vlan_tag);
  return true;
}

bool take(const ib_uverbs_flow_ipv4_filter& filter, FlowKey& key) {
  be32(kIpv4InGid).set(key.source_ip, be32toh(filter.src_ip));
  be32(kIpv4InGid).set(key.destination_ip, be32toh(filter.dst_ip));
  key.ip_protocol = filter.proto;
  key.traffic_class = filter.tos;
  return filter.ttl == 0 && filter.flags == 0;
}

bool take(const ib_uverbs_flow_ipv6_filter& filter, FlowKey& key) {
  key.source_ip = std::to_array(filter.src_ip);
  key.destination_ip = std::to_array(filter.dst_ip);
  key.ip_protocol = filter.next_hdr;
  key.traffic_class = filter.traffic_class;
  return filter.flow_label == 0 && filter.hop_limit == 0;
}

bool take(const ib_uverbs_flow_tcp_udp_filter& filter, Ports& ports) {
  ports = {be16toh(filter.src_port), be16toh(filter.dst_port)};
  return true;
}

/// A spec's body is a value and a mask of one size, which differs between libraries.
template <class Filter, class Key>
void read_filters(ConstBytes body, Key& value, Key& mask, FlowRule& rule) {
  const size_t size = body.size() / 2;
  const ConstBytes unknown = body.last(size - std::min(size, sizeof(Filter)));
  require(size != 0 && body.size() % 8 == 0 && std::ranges::all_of(unknown, std::logical_not()));
  take(copy_of<Filter>(body.first(size)), value);
  rule.beyond_model |= !take(copy_of<Filter>(body.last(size)), mask);
}

template <class Filter>
void read_ip(ConstBytes body, uint8_t version, FlowRule& rule) {
  auto& [value, mask] = rule.match;
  const FlowMatch before = rule.match;
  read_filters<Filter>(body, value, mask, rule);
  value.ip_version = version;
  mask.ip_version = 0xf;
  if (before.mask.ip_protocol == 0) return;
  require(mask.ip_protocol == 0 || value.ip_protocol == before.value.ip_protocol);
  value.ip_protocol = before.value.ip_protocol;
  mask.ip_protocol = before.mask.ip_protocol;
}

void read_ports(ConstBytes body, uint8_t protocol, Ports FlowKey::* ports, FlowRule& rule) {
  auto& [value, mask] = rule.match;
  require(mask.ip_protocol == 0 || value.ip_protocol == protocol);
  value.ip_protocol = protocol;
  mask.ip_protocol = 0xff;
  read_filters<ib_uverbs_flow_tcp_udp_filter>(body, value.*ports, mask.*ports, rule);
}

void read_spec(uint32_t type, ConstBytes body, FlowRule& rule) {
  auto& [value, mask] = rule.match;
  rule.beyond_model |= (type & IBV_FLOW_SPEC_INNER) != 0;
  switch (type & ~uint32_t{IBV_FLOW_SPEC_INNER}) {
    case IBV_FLOW_SPEC_ETH:
      read_filters<ib_uverbs_flow_eth_filter>(body, value, mask, rule);
      value.tagged = mask.tagged = mask.vlan_tag != 0 ? 1 : 0;
      return;
    case IBV_FLOW_SPEC_IPV4: return read_ip<ib_uverbs_flow_ipv4_filter>(body, 4, rule);
    case IBV_FLOW_SPEC_IPV6: return read_ip<ib_uverbs_flow_ipv6_filter>(body, 6, rule);
    case IBV_FLOW_SPEC_TCP: return read_ports(body, kTcpProtocol, &FlowKey::tcp, rule);
    case IBV_FLOW_SPEC_UDP: return read_ports(body, kUdpProtocol, &FlowKey::udp, rule);
    case IBV_FLOW_SPEC_ACTION_TAG:
      rule.flow_tag = copy_of<uint32_t>(body);
      return require(*rule.flow_tag <= kMask24);
    case IBV_FLOW_SPEC_ACTION_DROP: rule.drops = true; return;
    case IBV_FLOW_SPEC_ESP:
    case IBV_FLOW_SPEC_VXLAN_TUNNEL:
    case IBV_FLOW_SPEC_GRE:
    case IBV_FLOW_SPEC_MPLS:
    case IBV_FLOW_SPEC_ACTION_HANDLE:
    case IBV_FLOW_SPEC_ACTION_COUNT: rule.beyond_model = true; return;
    default: fail(EINVAL);
  }
}

FlowRule read_rule(const ib_uverbs_flow_attr& attr, ConstBytes specs) {
  constexpr uint32_t kFlags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP | IBV_FLOW_ATTR_FLAGS_EGRESS;
  FlowRule rule{static_cast<FlowRule::Type>(attr.type), attr.priority,
                (attr.flags & IBV_FLOW_ATTR_FLAGS_DONT_TRAP) != 0};
  const bool is_default =
      attr.type == IBV_FLOW_ATTR_ALL_DEFAULT || attr.type == IBV_FLOW_ATTR_MC_DEFAULT;
  require(attr.type <= IBV_FLOW_ATTR_SNIFFER && (attr.flags & ~kFlags) == 0 &&
          !(rule.dont_trap && is_default) && attr.num_of_specs <= kMostSpecs && attr.port == 1 &&
          attr.size <= specs.size());
  require((attr.flags & IBV_FLOW_ATTR_FLAGS_EGRESS) == 0, EOPNOTSUPP);
  specs = specs.first(attr.size);
  for (uint8_t i = 0; i < attr.num_of_specs; ++i) {
    const auto header = copy_of<ib_uverbs_flow_spec_hdr>(specs);
    require(header.size >= sizeof header && header.size <= specs.size() && header.reserved == 0);
    read_spec(header.type, specs.first(header.size).subspan(sizeof header), rule);
    specs = specs.subspan(header.size);
  }
  require(specs.empty());
  rule.match.value = rule.match.value & rule.match.mask;
  return rule;
}

}  // namespace

void create_flow(File& file, Request& request) {
  const std::vector<uint8_t> input = request.in_bytes(UVERBS_ATTR_CORE_IN);
  const auto command = copy_of<ib_uverbs_create_flow>(input);
  require(input.size() >= sizeof command, ENOSPC);
  require(command.comp_mask == 0);
  const auto qp = file.get<Qp>(command.qp_handle);
  // The kernel also steers to UD QPs, for IP over InfiniBand.
  require(qp->type == IB_UVERBS_QPT_RAW_PACKET, qp->type == IB_UVERBS_QPT_UD ? EOPNOTSUPP : EINVAL);
  const FlowRule rule = read_rule(command.flow_attr, ConstBytes(input).subspan(sizeof command));

  const auto flow = std::make_shared<Flow>();
  flow->id = file.device().driver().create_flow(qp->number, rule);
  request.respond(ib_uverbs_create_flow_resp{.flow_handle = file.add(flow, {qp})});
}

}  // namespace hcasim::shim
