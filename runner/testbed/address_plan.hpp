#pragma once

#include <vector>

#include "runner/testbed/testbed.hpp"

namespace hcasim::runner {

/// The addresses of a testbed's hosts, which follow from their places in its list.
class AddressPlan {
 public:
  explicit AddressPlan(const TestbedSpec& spec);

  PortIdentity identity(NodeId host) const { return identities_.at(host); }
  /// Every LID, or the MAC address, at which the host takes packets.
  std::vector<uint64_t> link_addresses(NodeId host) const;
  Gid ipv4_address(NodeId host, std::optional<uint16_t> vlan = {}) const;
  /// On Ethernet, as Linux orders them: for each interface its IPv6 and then its IPv4 address, each
  /// once for every RoCE version that the adapter has.
  std::vector<GidEntry> gids(NodeId host) const;

 private:
  const TestbedSpec& spec_;
  std::vector<PortIdentity> identities_;
};

}  // namespace hcasim::runner
