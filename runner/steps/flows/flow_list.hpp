#pragma once

#include "runner/config/keys.hpp"

namespace hcasim::runner {

/// Each has two QPs, which take about 24 KiB of memory together.
inline constexpr uint64_t kMostFlows = 200'000;

/// A flow as a user states it.
struct ListedFlow {
  Place place;
  /// Hosts, by name or by their place in the scenario.
  std::string from;
  std::string to;
  uint64_t size = 0;
  Time at = 0;
  std::optional<uint8_t> priority;
};

const Table& listed_flow_keys();

/// A file with a flow on each line.
struct FlowFile {
  static FlowFile read(const Node& path);

  std::vector<ListedFlow> flows;
};

template <>
struct Codec<FlowFile> {
  static void read(const Key&, const Node& node, Reading&, FlowFile& out) {
    out = FlowFile::read(node);
  }
};

}  // namespace hcasim::runner
