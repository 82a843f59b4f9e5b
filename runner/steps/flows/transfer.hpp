#pragma once

#include "model/sim/events.hpp"

namespace hcasim::runner {

/// Bytes that one host writes to another, over a connection of their own.
struct Transfer {
  NodeId from = 0;
  NodeId to = 0;
  uint64_t bytes = 0;
  /// From the start of the step.
  Time start = 0;
  std::optional<uint8_t> priority;
  /// In a ring: the bytes go in so many equal chunks, and each after the first passes on one that
  /// came from the transfer before this one.
  uint32_t chunks = 1;
};

using Transfers = std::vector<Transfer>;

/// How a transfer went.
struct TransferTimes {
  /// From its start until software has seen its last completion.
  Time taken = 0;
  /// What one byte takes on the idle fabric.
  Time round_trip = 0;
  /// What the other bytes and their headers add, at the rate of the link.
  Time on_wire = 0;

  Time ideal() const { return round_trip + on_wire; }
  double slowdown() const { return static_cast<double>(taken) / static_cast<double>(ideal()); }
};

}  // namespace hcasim::runner
