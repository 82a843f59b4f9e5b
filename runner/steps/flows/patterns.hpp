#pragma once

#include <span>

#include "runner/steps/flows/size_distribution.hpp"
#include "runner/steps/flows/transfer.hpp"

// Who sends how much to whom, and when.
namespace hcasim::runner {

using HostList = std::span<const NodeId>;

/// Flows that arrive as a Poisson process, each between two hosts that are chosen at random.
struct Arrivals {
  const SizeDistribution& sizes;
  /// Multiplies each size.
  double scale = 1;
  /// Payload that all of them offer together.
  double gbps = 0;
  uint64_t count = 0;
  uint64_t seed = 1;

  /// No host may be alone in one list and be in the other.
  Transfers draw(HostList senders, HostList receivers) const;
};

/// Each host starts with the one after it, so that they do not all start with the same.
Transfers all_to_all(HostList hosts, uint64_t bytes_to_each);
/// A reduce-scatter and then an all-gather, each of which passes all parts but one round the ring.
Transfers ring_all_reduce(HostList hosts, uint64_t vector_bytes);

}  // namespace hcasim::runner
