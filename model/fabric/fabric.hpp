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
  /// For the draws of ECN. By default it is 1.
  void seed(uint64_t value) { rules_.random.seed(std::mt19937_64::default_seed + value - 1); }
  bool has_one_leaf() const { return leaf_count_ == 1; }
  /// Of every port of every switch.
  std::vector<SwitchCounts> counts() const;

 private:
  using Tier = std::vector<Switch*>;

  Tier add_tier(FabricPort::Tier tier, uint32_t count, uint32_t paths_below);
  void join(Switch& lower, Switch& upper, Switch::Hosts behind, bool flood) const;
  /// Adds switches with `each` hosts on them.
  Tier add_leaves(uint32_t each);
  /// A leaf has `half` uplinks and `each` hosts.
  void build_leaf_spine(uint32_t half, uint32_t each);
  void build_fat_tree(uint32_t half, uint32_t each);

  FabricRules rules_;
  size_t host_count_;
  size_t leaf_count_ = 0;
  std::deque<Switch> switches_;
  std::vector<LinkSocket*> host_ports_;
};

}  // namespace hcasim
