#pragma once

#include <atomic>

#include "model/sim/time.hpp"

namespace hcasim::runner {

/// How far a run has come. It lies in memory that the run shares with its parent process.
struct Progress {
  /// Of the last completion.
  std::atomic<Time> time = 0;
  /// Of the present step, if that counts them.
  std::atomic<uint64_t> messages = 0;
  std::atomic<uint64_t> messages_left = 0;
};

}  // namespace hcasim::runner
