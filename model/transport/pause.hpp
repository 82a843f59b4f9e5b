#pragma once

#include "model/congestion/rate_limiter.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// A time in which a sender takes no turn. It only ever grows longer.
class Pause {
 public:
  Pause(Scheduler& scheduler, Callback<> on_end)
      : scheduler_(scheduler), timer_(scheduler, on_end) {}

  /// Returns whether that is still to come.
  bool extend_to(Time end) {
    if (end <= scheduler_.now()) return false;
    if (!lasts() || end > end_) timer_.set(end_ = end);
    return true;
  }
  /// Returns whether the limiter, if there is one, holds the next packet back.
  bool wait_for(RateLimiter* limiter) {
    return limiter != nullptr && extend_to(limiter->next_chance());
  }
  /// For the gap that a limiter or a path's static rate asks for after each packet.
  void follow(RateLimiter* limiter, const Path& path, const Packet& packet) {
    if (limiter != nullptr) limiter->note_sent(packet.wire_bytes());
    if (path.static_rate == 0) return;
    const uint32_t mbps = static_rate_mbps(path.static_rate);
    if (mbps != 0) extend_to(scheduler_.now() + Rate(mbps / 1000.0).time_for(packet.wire_bytes()));
  }
  bool lasts() const { return timer_.pending(); }
  void cancel() { timer_.cancel(); }

 private:
  const Scheduler& scheduler_;
  Time end_ = 0;
  Timer timer_;
};

}  // namespace hcasim
