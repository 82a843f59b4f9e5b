#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace hcasim::runner {

/// What a `random` step asks of the RTL blocks in a slot.
struct RandomWork {
  std::string_view slot;
  uint64_t jobs;
  uint32_t cqs;
  uint32_t queues;
  uint32_t longest_frame;
  std::optional<uint32_t> backpressure;
  std::function<void()> on_progress;
};

}  // namespace hcasim::runner
