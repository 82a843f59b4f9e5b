// DCQCN's reaction point: Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", with
// the periods and the parameters that ConnectX-4 and later add to it.

#include <cmath>
#include <utility>

#include "model/congestion/congestion_control.hpp"

namespace hcasim {
namespace {

/// Alpha and its gain have ten bits of fraction.
constexpr double kFixedPointOne = 1024;
constexpr uint64_t kByteResetUnit = 64;
constexpr double kFirstShareOfLine = 0.85;
/// Halving the distance never quite arrives.
constexpr double kRecovered = 0.999;

constexpr double from_mbps(uint32_t mbps) { return mbps / 1000.0; }

class Dcqcn final : public CongestionControl {
 public:
  Dcqcn(const CongestionProfile& profile, double line_gbps)
      : profile_(profile),
        line_(line_gbps),
        most_(profile.rpg_max_rate == 0 ? line_ : std::min(line_, from_mbps(profile.rpg_max_rate))),
        rate_(bounded(profile.rate_to_set_on_first_cnp == 0
                          ? kFirstShareOfLine * line_
                          : from_mbps(profile.rate_to_set_on_first_cnp))),
        target_(rate_),
        alpha_(profile.initial_alpha_value / kFixedPointOne) {}

  void on_cnp(Time now) override {
    if (first_cnp_at_ == kNever) {
      first_cnp_at_ = alpha_at_ = now;
    } else {
      age_alpha(now);
      cnp_in_alpha_period_ = true;
    }
    // The rate falls at the end of each period that had a CNP.
    const Time period = std::max<Time>(1, profile_.rate_reduce_monitor_period * kMicrosecond);
    decrease_at_ = now + period - (now - first_cnp_at_) % period;
  }

  void on_sent(Time /*now*/, uint32_t bytes) override {
    if (profile_.rpg_byte_reset == 0 || increase_at_ == kNever) return;
    bytes_ += bytes;
    if (bytes_ < profile_.rpg_byte_reset * kByteResetUnit) return;
    bytes_ = 0;
    increase();
    ++byte_stage_;
  }

  Time next_update() const override { return std::min(decrease_at_, increase_at_); }

  void update() override {
    if (decrease_at_ <= increase_at_) return decrease(std::exchange(decrease_at_, kNever));
    increase_at_ += profile_.rpg_time_reset * kMicrosecond;
    increase();
    ++time_stage_;
  }

  double gbps() const override { return next_update() == kNever ? line_ : rate_; }

 private:
  double bounded(double gbps) const {
    return std::min(std::max(gbps, from_mbps(profile_.rpg_min_rate)), most_);
  }

  /// Alpha is a moving average of whether a period had a CNP.
  void age_alpha(Time now) {
    const Time period = profile_.dce_tcp_rtt * kMicrosecond;
    const uint64_t periods = (now - alpha_at_) / period;
    if (periods == 0) return;
    alpha_at_ += periods * period;
    const double kept = profile_.dce_tcp_g / kFixedPointOne;
    alpha_ = kept * alpha_ + (std::exchange(cnp_in_alpha_period_, false) ? 1 - kept : 0);
    alpha_ *= std::pow(kept, static_cast<double>(periods - 1));
  }

  void decrease(Time now) {
    age_alpha(now);
    const bool has_risen =
        byte_stage_ != 0 || (time_stage_ != 0 && profile_.clamp_tgt_rate_after_time_inc);
    if (profile_.clamp_tgt_rate || has_risen) target_ = rate_;
    const double cut = std::ldexp(alpha_ * kFixedPointOne, -static_cast<int>(profile_.rpg_gd));
    rate_ = bounded(rate_ * std::max(1 - cut, profile_.rpg_min_dec_fac / 100.0));
    time_stage_ = byte_stage_ = 0;
    bytes_ = 0;
    increase_at_ = now + profile_.rpg_time_reset * kMicrosecond;
  }

  /// Fast recovery until one counter reaches the threshold, hyper increase once both have passed
  /// it, and additive increase in between.
  void increase() {
    const auto [least, most] =
        std::minmax({time_stage_, profile_.rpg_byte_reset == 0 ? time_stage_ : byte_stage_});
    if (most >= profile_.rpg_threshold) {
      const bool hyper = least > profile_.rpg_threshold;
      target_ = bounded(target_ + from_mbps(hyper ? profile_.rpg_hai_rate : profile_.rpg_ai_rate));
    }
    rate_ = (rate_ + target_) / 2;
    if (rate_ >= kRecovered * most_) increase_at_ = kNever;
  }

  const CongestionProfile& profile_;
  double line_;
  double most_;
  double rate_;
  double target_;

  double alpha_;
  /// The start of the present period of alpha.
  Time alpha_at_ = 0;
  bool cnp_in_alpha_period_ = false;

  Time first_cnp_at_ = kNever;
  Time decrease_at_ = kNever;
  Time increase_at_ = kNever;
  /// Increases since the last decrease, by the timer and by the byte counter.
  uint32_t time_stage_ = 0;
  uint32_t byte_stage_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<CongestionControl> make_dcqcn(const CongestionProfile& profile, double line_gbps) {
  return std::make_unique<Dcqcn>(profile, line_gbps);
}

}  // namespace hcasim
