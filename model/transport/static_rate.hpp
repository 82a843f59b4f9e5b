#pragma once

#include "model/sim/scheduler.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// The gap that a path's static rate asks for after each packet.
class StaticRateGap {
 public:
  StaticRateGap(Scheduler& scheduler, Callback<> on_end)
      : scheduler_(scheduler), timer_(scheduler, on_end) {}

  void start(const Path& path, const Packet& packet) {
    if (path.static_rate == 0) return;
    const uint32_t mbps = static_rate_mbps(path.static_rate);
    if (mbps != 0) timer_.set(scheduler_.now() + Rate(mbps / 1000.0).time_for(packet.wire_bytes()));
  }
  bool lasts() const { return timer_.pending(); }
  void cancel() { timer_.cancel(); }

 private:
  const Scheduler& scheduler_;
  Timer timer_;
};

}  // namespace hcasim
