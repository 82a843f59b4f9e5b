#include "runner/rtl/peer_hosts.hpp"

#include <fmt/core.h>

#include "runner/input_error.hpp"
#include "runner/testbed/address_plan.hpp"

namespace hcasim::runner {
namespace {

uint32_t ipv4_of(const Gid& gid) { return be32(kIpv4InGid).get<uint32_t>(gid); }

/// Of all hosts, in all VLANs.
std::multimap<uint32_t, Mac> ipv4_addresses(const TestbedSpec& spec) {
  const AddressPlan plan(spec);
  std::multimap<uint32_t, Mac> all;
  for (NodeId node = 0; node < spec.hosts.size(); ++node) {
    const Mac mac = plan.identity(node).mac;
    all.emplace(ipv4_of(plan.ipv4_address(node)), mac);
    for (const uint16_t vlan : spec.hosts[node].vlans)
      all.emplace(ipv4_of(plan.ipv4_address(node, vlan)), mac);
  }
  return all;
}

}  // namespace

std::vector<std::string> peer_hosts(const rtl::Choice& choice, const std::vector<HostSpec>& hosts,
                                    std::optional<uint32_t> dialled) {
  if (choice.hosts.empty() && hosts.size() > 1) return {hosts.back().name};
  const std::vector names = choice.hosts.empty() ? std::vector<std::string>{"peer"} : choice.hosts;
  const auto missing = std::ranges::count_if(names, [&](const std::string& name) {
    return std::ranges::count(hosts, name, &HostSpec::name) == 0;
  });
  if (missing == 0) return names;
  const bool can_add =
      missing == 1 && dialled && !ipv4_addresses({.hosts = hosts}).contains(*dialled);
  return can_add ? names : std::vector<std::string>();
}

void make_room_for_peer(const rtl::Choice& choice, const std::vector<std::string>& names,
                        std::optional<uint32_t> dialled, TestbedSpec& spec) {
  for (const std::string& name : names) {
    const auto known = std::ranges::find(spec.hosts, name, &HostSpec::name);
    HostSpec& host = known != spec.hosts.end()
                         ? *known
                         : spec.hosts.emplace_back(HostSpec{.name = name, .ipv4 = dialled});
    if (choice.ip) host.ipv4 = choice.ip;
  }
  if (choice.ip && ipv4_addresses(spec).count(*choice.ip) > 1)
    throw InputError("--rtl peer: another host has the address of ip=");
}

std::unique_ptr<rtl::PeerHost> make_peer_host(const rtl::Placement& placement, NodeId node,
                                              std::optional<uint32_t> dialled, TestbedSpec& spec,
                                              EventStream& events) {
  const AddressPlan plan(spec);
  const rtl::Station station{plan.identity(node).mac, ipv4_of(plan.ipv4_address(node))};
  const auto neighbours = [station, all = ipv4_addresses(spec)](uint32_t ip) -> std::optional<Mac> {
    const auto found = all.find(ip);
    if (found == all.end() || found->second == station.mac) return std::nullopt;
    return found->second;
  };
  auto host = std::make_unique<rtl::PeerHost>(placement, node, station, neighbours, events);
  if (dialled == station.ip) host->accept_any_caller();
  spec.diverted_events[node] = &host->adapter_events();
  return host;
}

}  // namespace hcasim::runner
