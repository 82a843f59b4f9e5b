#include "runner/testbed/address_plan.hpp"

#include <fmt/core.h>

#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

/// A locally administered MAC address, and a GUID in Mellanox's range.
constexpr uint64_t kFirstMac = 0x0200c9000001;
constexpr uint64_t kFirstGuid = 0x0002c90300000000;

/// The modified EUI-64 of a MAC address.
uint64_t interface_id(Mac mac) {
  constexpr uint64_t kFiller = 0xfffeULL << 24;
  constexpr uint64_t kUniversalBit = 2ULL << 56;
  return (raw(mac) >> 24 << 40 | kFiller | (raw(mac) & kMask24)) ^ kUniversalBit;
}

/// Link-local without a VLAN, and in fd00:<VLAN>::/64 with one.
Gid ipv6_gid(Mac mac, std::optional<uint16_t> vlan) {
  Gid gid = link_local_gid(interface_id(mac));
  if (vlan) be32(0).set(gid, 0xfd000000 | *vlan);
  return gid;
}

}  // namespace

AddressPlan::AddressPlan(const TestbedSpec& spec) : spec_(spec) {
  if (spec.hosts.size() > kMaxHosts)
    throw InputError(fmt::format("a fabric has at most {} hosts", kMaxHosts));
  uint32_t free_lid = 1;
  for (const HostSpec& host : spec.hosts) {
    const uint64_t node = identities_.size();
    PortIdentity& port =
        identities_.emplace_back(PortIdentity{.link = spec.link, .guid = kFirstGuid + node});
    if (spec.link == LinkType::ethernet) {
      port.mac = Mac{kFirstMac + node};
      if (gids(node).size() > kGidTableSize) {
        throw InputError(
            fmt::format("host {} has more VLANs than its GID table has room for", host.name));
      }
      continue;
    }
    const uint32_t lid = align_up(free_lid, 1U << host.lmc);
    free_lid = lid + (1U << host.lmc);
    if (free_lid > kFirstMulticastLid)
      throw InputError("the hosts need more LIDs than a subnet has; lower their lmc");
    port.lid = lid;
    port.lmc = host.lmc;
  }
}

std::vector<uint64_t> AddressPlan::link_addresses(NodeId host) const {
  const PortIdentity port = identity(host);
  if (port.link == LinkType::ethernet) return {raw(port.mac)};
  std::vector<uint64_t> lids;
  for (uint32_t path = 0; path >> port.lmc == 0; ++path) lids.push_back(port.lid + path);
  return lids;
}

Gid AddressPlan::ipv4_address(NodeId host, std::optional<uint16_t> vlan) const {
  Gid gid{};
  be16(kIpv4InGid - 2).set(gid, 0xffff);
  const uint32_t usual = uint32_t{spec_.ipv4_network} << 24 | vlan.value_or(0) << 12 | (host + 1);
  be32(kIpv4InGid).set(gid, vlan ? usual : spec_.hosts[host].ipv4.value_or(usual));
  return gid;
}

std::vector<GidEntry> AddressPlan::gids(NodeId host) const {
  if (spec_.link != LinkType::ethernet) return {};
  std::vector<std::optional<uint16_t>> interfaces{std::nullopt};
  interfaces.insert(interfaces.end(), spec_.hosts[host].vlans.begin(),
                    spec_.hosts[host].vlans.end());
  std::vector<GidEntry> table;
  for (const std::optional<uint16_t> vlan : interfaces) {
    for (const Gid& gid : {ipv6_gid(identity(host).mac, vlan), ipv4_address(host, vlan)}) {
      table.push_back({gid, false, vlan});
      if (spec_.profile.roce_v2) table.push_back({gid, true, vlan});
    }
  }
  return table;
}

}  // namespace hcasim::runner
