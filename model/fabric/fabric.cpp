#include "model/fabric/fabric.hpp"

namespace hcasim {
namespace {

void join(Switch& lower, Switch& upper, Switch::Hosts behind, bool flood) {
  lower.add_uplink(flood).bind(upper.add_downlink(behind, flood));
}

}  // namespace

Fabric::Fabric(const sc_core::sc_module_name& name, KernelClock& clock, const EventStream& events,
               const LinkProfile& profile, LinkType link, Topology topology, size_t hosts)
    : sc_module(name), rules_(clock, events, profile, link, hosts) {
  // Half of a switch's ports lead down, and at the top all do.
  uint32_t half = std::max(profile.switch_ports / 2, 2U);
  if (topology == Topology::leaf_spine) {
    while (2 * half * half < rules_.host_count) ++half;
    build_leaf_spine(half);
  } else if (topology == Topology::fat_tree) {
    while (2 * half * half * half < rules_.host_count) ++half;
    build_fat_tree(half);
  } else {
    add_leaves(hosts);
  }
}

Fabric::Tier Fabric::add_tier(const std::string& name, uint32_t count) {
  Tier tier;
  while (tier.size() < count) {
    const std::string full_name = name + std::to_string(tier.size());
    tier.push_back(&switches_.emplace_back(full_name.c_str(), rules_, switches_.size()));
  }
  return tier;
}

Fabric::Tier Fabric::add_leaves(uint32_t each) {
  Tier leaves = add_tier("leaf", divide_up(rules_.host_count, each));
  for (uint32_t host = 0; host < rules_.host_count; ++host) {
    host_ports_.push_back(&leaves[host / each]->add_downlink({host, 1}, true));
  }
  return leaves;
}

// Floods climb through the first switch of each tier only, which makes a spanning tree.

void Fabric::build_leaf_spine(uint32_t half) {
  const Tier leaves = add_leaves(half);
  const Tier spines = add_tier("spine", half);
  for (uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
    for (Switch* spine : spines)
      join(*leaves[leaf], *spine, {leaf * half, half}, spine == spines[0]);
  }
}

void Fabric::build_fat_tree(uint32_t half) {
  const uint32_t pod_hosts = half * half;
  const Tier leaves = add_leaves(half);
  const Tier middle = add_tier("aggregation", divide_up(leaves.size(), half) * half);
  const Tier cores = add_tier("core", half * half);
  for (uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
    for (uint32_t up = 0; up < half; ++up) {
      join(*leaves[leaf], *middle[leaf / half * half + up], {leaf * half, half}, up == 0);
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
