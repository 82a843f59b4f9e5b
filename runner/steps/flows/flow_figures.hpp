#pragma once

#include <span>

#include "runner/steps/flows/transfer.hpp"
#include "runner/steps/traffic/figures.hpp"

namespace hcasim::runner {

/// What came of a step's transfers.
struct FlowResults {
  const Transfers& transfers;
  std::vector<TransferTimes> times;

  /// From the first start to the last completion.
  Time span() const;
  /// Completion times and slowdowns of all flows, and of each class of sizes that has any.
  Figures of_flows(std::span<const uint64_t> class_limits) const;
  /// As nccl-tests counts: `bytes` is what each host holds, and `bus_share` what part of that its
  /// link must carry.
  Figures of_collective(double bytes, double bus_share) const;
  /// A line for each flow. The hosts are numbers.
  std::string csv() const;
};

/// "upto_4KiB", or "over_2MiB" for the class after the last limit.
std::string size_class_name(std::span<const uint64_t> limits, size_t index);

}  // namespace hcasim::runner
