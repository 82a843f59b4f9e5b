#include "model/congestion/rate_limiter.hpp"

#include <stdexcept>
#include <utility>

namespace hcasim {

void RateLimiter::pace(double gbps, uint32_t burst_bytes) {
  catch_up();
  paced_gbps_ = gbps == 0 ? line_gbps_ : std::min(gbps, line_gbps_);
  burst_bytes_ = burst_bytes;
  catch_up();
}

void RateLimiter::on_cnp(const CongestionProfile& profile) {
  catch_up();
  if (!control_) control_ = congestion_controls().named(profile.control)(profile, line_gbps_);
  control_->on_cnp(scheduler_.now());
  catch_up();
}

Time RateLimiter::next_chance() {
  catch_up();
  if (gbps_ >= line_gbps_) return 0;
  return control_ ? std::min(free_at_, control_->next_update()) : free_at_;
}

void RateLimiter::note_sent(uint32_t bytes) {
  const Time now = scheduler_.now();
  catch_up();
  if (gbps_ < line_gbps_) {
    const Time saved = time_for(burst_bytes_ - std::min(burst_bytes_, bytes));
    free_at_ = std::max(free_at_, now - std::min(now, saved)) + time_for(bytes);
  }
  if (control_) control_->on_sent(now, bytes);
}

void RateLimiter::catch_up() {
  const Time now = scheduler_.now();
  while (control_ && control_->next_update() <= now) {
    const Time due = control_->next_update();
    control_->update();
    if (control_->next_update() <= due)
      throw std::logic_error("congestion control: update() must move next_update() forward");
    follow(due);
  }
  follow(now);
  if (control_ && control_->next_update() == kNever && control_->gbps() >= line_gbps_)
    control_.reset();
  if (std::exchange(reported_gbps_, gbps_) != gbps_) reporter_.emit(RateEvent{qpn_, gbps_});
}

void RateLimiter::follow(Time time) {
  constexpr double kLeastGbps = 1e-6;
  const double allowed = control_ ? std::min(paced_gbps_, control_->gbps()) : paced_gbps_;
  const double before = std::exchange(gbps_, std::max(allowed, kLeastGbps));
  // What is left of the gap passes at the new rate.
  if (before != gbps_ && free_at_ > time)
    free_at_ = time + static_cast<Time>(static_cast<double>(free_at_ - time) * before / gbps_);
}

}  // namespace hcasim
