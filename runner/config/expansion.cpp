#include "runner/config/expansion.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hcasim::runner {

Extent extent_of(const Node& node) {
  Extent whole{1, node.text.size() + node.key.size()};
  for (const Node& item : node.items) {
    const Extent part = extent_of(item);
    whole.values += part.values;
    whole.bytes += part.bytes;
    whole.depth = std::max(whole.depth, part.depth + 1);
  }
  return whole;
}

void ExpansionBudget::spend(Extent extent, size_t depth, Place place) {
  if (depth + extent.depth > kMaxYamlDepth) {
    refuse(place, fmt::format("values are nested more than {} deep", kMaxYamlDepth));
  }
  spent_.values += extent.values;
  spent_.bytes += extent.bytes;
  if (spent_.values > kMaxYamlValues || spent_.bytes > kMaxExpandedBytes) {
    refuse(place, fmt::format("the file expands to more than {} values or {} MiB; use 'repeat'",
                              kMaxYamlValues, kMaxExpandedBytes >> 20));
  }
}

}  // namespace hcasim::runner
