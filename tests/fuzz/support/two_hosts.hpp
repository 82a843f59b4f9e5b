#pragma once

#include <map>

#include "runner/config/profiles.hpp"
#include "runner/testbed/testbed.hpp"

namespace hcasim::fuzz {

/// Two adapters on one cable. Each profile is read once.
inline const runner::TestbedSpec& two_hosts(bool mlx5, LinkType link) {
  static std::map<std::pair<bool, LinkType>, runner::TestbedSpec> specs;
  if (const auto known = specs.find({mlx5, link}); known != specs.end()) return known->second;
  runner::TestbedSpec spec{
      .profile = runner::load_profile({mlx5 ? "connectx-5" : "connectx-3"}),
      .link = link,
      .topology = Topology::direct,
      .hosts = {{.name = "a", .vlans = {5}}, {.name = "b", .fragmented_memory = true}}};
  spec.profile.queue_checks = true;
  return specs.emplace(std::pair(mlx5, link), std::move(spec)).first->second;
}

}  // namespace hcasim::fuzz
