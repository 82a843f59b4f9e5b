#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace hcasim {

/// Simulated picoseconds.
using Time = uint64_t;

inline constexpr Time kNanosecond = 1000;
inline constexpr Time kMicrosecond = 1000 * kNanosecond;
inline constexpr Time kMillisecond = 1000 * kMicrosecond;
inline constexpr Time kSecond = 1000 * kMillisecond;
inline constexpr Time kNever = std::numeric_limits<Time>::max();

/// A data rate, kept so that the time for a size costs one multiplication.
class Rate {
 public:
  explicit Rate(double gbps) : scaled_(static_cast<uint64_t>(8000.0 * (1U << kShift) / gbps)) {}
  Time time_for(uint64_t bytes) const { return bytes * scaled_ >> kShift; }

 private:
  static constexpr uint32_t kShift = 16;
  uint64_t scaled_;
};

/// A pipeline stage that does one thing at a time.
class Stage {
 public:
  /// Books the stage for `cost`, from `now` or as soon after as it is free. Returns the start.
  Time book(Time now, Time cost) {
    const Time start = std::max(now, free_at_);
    free_at_ = start + cost;
    return start;
  }
  Time free_at() const { return free_at_; }

 private:
  Time free_at_ = 0;
};

}  // namespace hcasim
