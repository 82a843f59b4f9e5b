#pragma once

#include "runner/config/node.hpp"

namespace hcasim::runner {

/// In one file, with every alias or every variable expanded.
inline constexpr size_t kMaxYamlValues = 2'000'000;
inline constexpr size_t kMaxExpandedBytes = 64 << 20;

/// How much a value holds, itself included.
struct Extent {
  size_t values = 0;
  size_t bytes = 0;
  /// Levels below it.
  size_t depth = 0;
};
Extent extent_of(const Node& node);

/// Keeps what aliases and variables expand to within the limits.
class ExpansionBudget {
 public:
  /// Counts something that is placed `depth` levels down.
  void spend(Extent extent, size_t depth, Place place);

 private:
  Extent spent_;
};

}  // namespace hcasim::runner
