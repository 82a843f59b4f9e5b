#pragma once

#include "runner/objects/host.hpp"

namespace hcasim::runner {

/// A multicast group.
struct Group {
  const std::string& name;
  ibv_gid gid;
  uint16_t lid;

  /// The `index`th group of a scenario.
  Group(const GroupSpec& spec, size_t index);
};

/// Where a path ends: at a group, or at a host's address in a VLAN. With neither, `dlid` and `dgid`
/// must tell.
struct Destination {
  const Group* group = nullptr;
  const Host* host = nullptr;
  std::optional<uint16_t> vlan;
};

ibv_ah_attr address_of(const Host& from, const PathSpec& path, const Destination& to, Place place);

/// Takes over what `changes` states. Returns whether that was anything.
bool overlay(PathSpec& path, const PathSpec& changes);

}  // namespace hcasim::runner
