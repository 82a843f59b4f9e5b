#pragma once

#include <algorithm>
#include <cstdint>

namespace hcasim::runner {

/// For a gamble that costs time when it fails: it is tried ever more seldom while it does.
class Backoff {
 public:
  bool should_try() {
    if (turns_to_skip_ == 0) return true;
    --turns_to_skip_;
    return false;
  }

  void note(bool paid_off) {
    pause_ = paid_off ? pause_ / 2 : std::min(4 * pause_ + 1, kLongestPause);
    turns_to_skip_ = paid_off ? 0 : pause_;
  }

 private:
  static constexpr uint32_t kLongestPause = 1000;

  uint32_t pause_ = 0;
  uint32_t turns_to_skip_ = 0;
};

}  // namespace hcasim::runner
