#include "model/fabric/fabric.hpp"

namespace hcasim {

Fabric::Fabric(const sc_core::sc_module_name& name, KernelClock& clock, const EventStream& events,
               const LinkProfile& profile, LinkType link, Topology topology, size_t hosts)
    : sc_module(name), rules_(clock, events, profile, link), host_count_(hosts) {
  // Half of a switch's ports lead down, and at the top all do.
  uint32_t half = std::max(profile.switch_ports / 2, 2U);
  const uint32_t ratio = profile.oversubscription;
  if (topology == Topology::leaf_spine) {
    while (2 * half * half * ratio < host_count_) ++half;
    build_leaf_spine(half, half * ratio);
  } else if (topology == Topology::fat_tree) {
    while (2 * half * half * half * ratio < host_count_) ++half;
    build_fat_tree(half, half * ratio);
  } else {
    add_leaves(hosts);
  }
}

std::vector<SwitchCounts> Fabric::counts() const {
  std::vector<SwitchCounts> all;
  for (const Switch& each : switches_) {
    for (const SwitchPort& port : each.ports()) all.push_back(port.counts());
  }
  return all;
}

Fabric::Tier Fabric::add_tier(FabricPort::Tier tier, uint32_t count, uint32_t paths_below) {
  Tier added;
  for (uint32_t number = 0; number < count; ++number) {
    const auto index = static_cast<uint16_t>(number);
    const Switch::Position position{tier, index, switches_.size(), paths_below};
    added.push_back(
        &switches_.emplace_back(FabricPort{tier, index}.owner().c_str(), rules_, position));
  }
  return added;
}

void Fabric::join(Switch& lower, Switch& upper, Switch::Hosts behind, bool flood) const {
  const Cable cable = rules_.profile.uplink_cable(rules_.link);
  lower.add_uplink(flood, cable).bind(upper.add_downlink(behind, flood, cable));
}

Fabric::Tier Fabric::add_leaves(uint32_t each) {
  Tier leaves = add_tier(FabricPort::Tier::leaf, divide_up(host_count_, each), 1);
  leaf_count_ = leaves.size();
  for (uint32_t host = 0; host < host_count_; ++host) {
    const Cable cable = rules_.profile.host_cable(rules_.link, host);
    host_ports_.push_back(&leaves[host / each]->add_downlink({host, 1}, true, cable));
  }
  return leaves;
}

// Floods climb through the first switch of each tier only, which makes a spanning tree.

void Fabric::build_leaf_spine(uint32_t half, uint32_t each) {
  const Tier leaves = add_leaves(each);
  const Tier spines = add_tier(FabricPort::Tier::spine, half, half);
  for (uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
    for (Switch* spine : spines)
      join(*leaves[leaf], *spine, {leaf * each, each}, spine == spines[0]);
  }
}

void Fabric::build_fat_tree(uint32_t half, uint32_t each) {
  const uint32_t pod_hosts = half * each;
  const Tier leaves = add_leaves(each);
  const Tier middle =
      add_tier(FabricPort::Tier::aggregation, divide_up(leaves.size(), half) * half, half);
  const Tier cores = add_tier(FabricPort::Tier::core, half * half, half);
  for (uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
    for (uint32_t up = 0; up < half; ++up) {
      join(*leaves[leaf], *middle[leaf / half * half + up], {leaf * each, each}, up == 0);
    }
  }
  for (uint32_t index = 0; index < middle.size(); ++index) {
    for (uint32_t up = 0; up < half; ++up) {
      const uint32_t core = index % half * half + up;
      join(*middle[index], *cores[core], {index / half * pod_hosts, pod_hosts}, core == 0);
    }
  }
}

}  // namespace hcasim
