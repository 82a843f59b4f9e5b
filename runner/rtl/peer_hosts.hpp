#pragma once

#include "rtl_bridge/peer/peer_host.hpp"
#include "runner/testbed/testbed.hpp"

// Which hosts get a block in the peer slot. `dialled` is an IPv4 address that a scenario's QP
// sends to without naming a host.
namespace hcasim::runner {

/// The names of the peer's hosts: those that were chosen, or else the last one. A name that is not
/// among `hosts` is of a host to add at the dialled address. Empty if it has no place.
std::vector<std::string> peer_hosts(const rtl::Choice& choice, const std::vector<HostSpec>& hosts,
                                    std::optional<uint32_t> dialled);

/// Adds such a host, and gives out the address that the choice asks for. Throws an InputError.
void make_room_for_peer(const rtl::Choice& choice, const std::vector<std::string>& names,
                        std::optional<uint32_t> dialled, TestbedSpec& spec);

/// Once the list of hosts is complete. It must outlive the testbed.
std::unique_ptr<rtl::PeerHost> make_peer_host(const rtl::Placement& placement, NodeId node,
                                              std::optional<uint32_t> dialled, TestbedSpec& spec,
                                              EventStream& events);

}  // namespace hcasim::runner
