#include "runner/objects/address.hpp"

#include <fmt/core.h>

#include <bit>

namespace hcasim::runner {
namespace {

constexpr uint8_t kPort = 1;

std::optional<uint16_t> tagged(std::optional<uint16_t> vlan) {
  return vlan.value_or(0) == 0 ? std::nullopt : vlan;
}

RoceVersion usual_version(const Host& from, const std::optional<Gid>& dgid) {
  if (!from.profile().roce_v2) return RoceVersion::v1;
  return !dgid || is_ipv4(*dgid) ? RoceVersion::v2_ipv4 : RoceVersion::v2_ipv6;
}

uint8_t source_index(const Host& from, RoceVersion version, std::optional<uint16_t> vlan,
                     Place place) {
  if (const auto index = from.testbed.gid_index(from.node, version, vlan)) return *index;
  if (!from.testbed.gid_index(from.node, version, std::nullopt)) {
    refuse(place, fmt::format("roce: {} has only v1", from.profile().name));
  }
  refuse(place, fmt::format("vlan: host '{}' has no address in VLAN {}; add it to hosts.{}.vlans",
                            from.name, vlan.value_or(0), from.name));
}

/// A host that is not in the VLAN is sent to at its untagged address, and drops the packet.
ibv_gid gid_of(const Host& host, RoceVersion version, std::optional<uint16_t> vlan) {
  auto index = host.testbed.gid_index(host.node, version, vlan);
  if (!index) index = host.testbed.gid_index(host.node, version, std::nullopt);
  ibv_gid gid{};
  ibv_query_gid(host.context, kPort, index.value_or(0), &gid);
  return gid;
}

}  // namespace

Group::Group(const GroupSpec& spec, size_t index)
    : name(spec.name), lid(spec.lid.value_or(kFirstMulticastLid + 1 + index)) {
  Gid numbered{0xff, 0x0e};
  be32(12).set(numbered, index + 1);
  gid = std::bit_cast<ibv_gid>(spec.gid.value_or(numbered));
}

ibv_ah_attr address_of(const Host& from, const PathSpec& path, const Destination& to, Place place) {
  const bool ethernet = from.testbed.spec().link == LinkType::ethernet;
  const bool global = path.grh.value_or(ethernet || to.group != nullptr);
  ibv_ah_attr attr{.sl = path.sl.value_or(0),
                   .src_path_bits = path.src_path_bits.value_or(0),
                   .static_rate = static_cast<uint8_t>(path.static_rate.value_or(IBV_RATE_MAX)),
                   .is_global = global,
                   .port_num = kPort};
  std::optional<Gid> dgid = path.dgid;
  if (to.group != nullptr) {
    attr.dlid = to.group->lid;
    if (!dgid) dgid = std::bit_cast<Gid>(to.group->gid);
  } else if (to.host != nullptr && !ethernet) {
    attr.dlid = from.testbed.identity(to.host->node).lid + path.dest_path_bits.value_or(0);
  }
  attr.dlid = path.dlid.value_or(attr.dlid);
  if (!global) return attr;

  const RoceVersion version = path.roce.value_or(usual_version(from, dgid));
  attr.grh = {.flow_label = path.flow_label.value_or(0),
              .sgid_index = path.sgid_index.value_or(0),
              .hop_limit = path.hop_limit.value_or(64),
              .traffic_class = path.traffic_class.value_or(0)};
  if (ethernet && !path.sgid_index) {
    attr.grh.sgid_index = source_index(from, version, tagged(path.vlan), place);
  }
  if (dgid) {
    attr.grh.dgid = std::bit_cast<ibv_gid>(*dgid);
  } else if (to.host != nullptr) {
    attr.grh.dgid = gid_of(*to.host, version, tagged(to.vlan ? to.vlan : path.vlan));
  }
  return attr;
}

bool overlay(PathSpec& path, const PathSpec& changes) {
  bool any = false;
  const auto take = [&](auto... members) {
    ((changes.*members ? (path.*members = changes.*members, any = true) : false), ...);
  };
  using P = PathSpec;
  take(&P::sl, &P::vlan, &P::grh, &P::roce, &P::src_path_bits, &P::dest_path_bits, &P::static_rate,
       &P::hop_limit, &P::traffic_class, &P::flow_label, &P::dlid, &P::sgid_index, &P::dgid);
  return any;
}

}  // namespace hcasim::runner
