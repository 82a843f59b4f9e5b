#pragma once

#include "model/fabric/switch.hpp"
#include "model/fabric/topology.hpp"

namespace hcasim {

/// Switches and the cables between them, with a port for each host. A fat tree is made of the
/// smallest switches that hold the hosts, unless the profile gives larger ones; hosts fill it from
/// one end, and switches that no host needs are left out.
class Fabric : public sc_core::sc_module {
 public:
  Fabric(const sc_core::sc_module_name& name, KernelClock& clock, const EventStream& events,
         const LinkProfile& profile, LinkType link, Topology topology, size_t hosts);

  LinkSocket& port(size_t host) { return *host_ports_.at(host); }
  /// Sends packets for a LID or a MAC address to a host.
  void add_route(uint64_t link_address, size_t host) { rules_.host_of[link_address] = host; }

 private:
  using Tier = std::vector<Switch*>;

  Tier add_tier(const std::string& name, uint32_t count);
  /// Adds switches with `each` hosts on them.
  Tier add_leaves(uint32_t each);
  void build_leaf_spine(uint32_t half);
  void build_fat_tree(uint32_t half);

  FabricRules rules_;
  std::deque<Switch> switches_;
  std::vector<LinkSocket*> host_ports_;
};

}  // namespace hcasim
