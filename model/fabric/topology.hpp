#pragma once

#include <cstdint>

namespace hcasim {

enum class Topology : uint8_t {
  /// A cable between two adapters, with no Fabric.
  direct,
  one_switch,
  /// Fat trees, of two tiers and of three.
  leaf_spine,
  fat_tree,
};

}  // namespace hcasim
