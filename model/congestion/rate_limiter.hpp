#pragma once

#include "model/congestion/congestion_control.hpp"
#include "model/sim/reporter.hpp"

namespace hcasim {

/// Spaces out one QP's packets, to the lower of two rates: the one that software has set (packet
/// pacing) and the one that congestion control allows.
class RateLimiter {
 public:
  RateLimiter(const Scheduler& scheduler, const Reporter& reporter, Qpn qpn, double line_gbps)
      : scheduler_(scheduler),
        reporter_(reporter),
        qpn_(qpn),
        line_gbps_(line_gbps),
        paced_gbps_(line_gbps),
        gbps_(line_gbps) {}

  /// A rate of 0 ends the pacing. After a time of silence, `burst_bytes` may leave at once.
  void pace(double gbps, uint32_t burst_bytes);
  void on_cnp(const CongestionProfile& profile);

  /// When the next packet may be built, or else an earlier time at which to ask again.
  Time next_chance();
  void note_sent(uint32_t bytes);

 private:
  void catch_up();
  /// The rate may have changed at `time`.
  void follow(Time time);
  Time time_for(uint32_t bytes) const { return static_cast<Time>(bytes * 8000.0 / gbps_); }

  const Scheduler& scheduler_;
  const Reporter& reporter_;
  Qpn qpn_;
  double line_gbps_;
  double paced_gbps_;
  uint32_t burst_bytes_ = 0;
  std::unique_ptr<CongestionControl> control_;
  double gbps_;
  double reported_gbps_ = gbps_;
  /// When all that was sent would have left at `gbps_`.
  Time free_at_ = 0;
};

}  // namespace hcasim
