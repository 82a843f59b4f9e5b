#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rtl_bridge/design/design.hpp"

namespace hcasim::runner {

struct RtlOptions {
  static constexpr uint32_t kLockstepPercent = 50;

  /// What followed each `--rtl`.
  std::vector<std::string> blocks;
  bool lockstep = false;
  std::optional<uint32_t> backpressure;
  std::string fst;
  std::string coverage;
  /// Where a QP of the scenario sends to without naming a host. A peer can be put there.
  std::optional<uint32_t> dialled_ip;

  uint32_t backpressure_percent() const {
    return backpressure.value_or(lockstep ? kLockstepPercent : 0);
  }
};

/// Verilates and loads the blocks, and checks their ports. Throws InputError.
std::vector<rtl::Design> load_designs(const RtlOptions& options);

}  // namespace hcasim::runner
