#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "rtl_bridge/design/choice.hpp"
#include "rtl_bridge/design/mapping.hpp"
#include "rtl_bridge/design/stand_in.hpp"
#include "rtl_bridge/kit/abi.hpp"

namespace hcasim::rtl {

/// A block that is Verilated and loaded. It stays loaded for the life of the process.
struct Design {
  Choice choice;
  const abi::Module* module = nullptr;
  /// If set, it makes the instances, and the module has no ports.
  std::function<std::unique_ptr<StandIn>()> make_stand_in;
  /// Of a peer.
  Mapping mapping;
  /// The shared object.
  std::filesystem::path library;
};

/// Verilates the block unless it is prebuilt or in the cache. `prefix` is where hcasim is
/// installed, or its build tree. Throws a Refusal.
Design load_design(Choice choice, const std::filesystem::path& prefix);

/// The design's module, or a new copy of it if instances cannot share one. Throws a Refusal.
const abi::Module& module_for_instance(const Design& design);

}  // namespace hcasim::rtl
