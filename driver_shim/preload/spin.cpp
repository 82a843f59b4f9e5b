#include "driver_shim/preload/spin.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace hcasim::shim {
namespace {

using namespace std::chrono_literals;

/// Longer than a round trip takes when nobody waits for a core.
constexpr auto kPatience = 20us;
constexpr uint32_t kMaxNaps = 8;
constexpr auto kLongYield = 500us;
/// Napping goes on for ever longer while each return to yielding fails.
constexpr auto kShortestNapPeriod = 1ms;
constexpr auto kLongestNapPeriod = 250ms;
constexpr auto kProbation = 20ms;

}  // namespace

bool Spin::should_nap(uint32_t posts) {
  const Clock::time_point now = Clock::now();
  if (std::exchange(posts_, posts) != posts || polls_ == kPollsPerLook) {
    naps_ = 0;
    patience_ends_ = now + kPatience;
  }
  // If the core has been put to good use and still nothing has come, it will be a while yet.
  const bool wants_nap = now < naps_until_ ? now >= patience_ends_ : yield(now) > kPatience;
  if (!wants_nap || naps_ == kMaxNaps) return false;
  ++naps_;
  return true;
}

Spin::Clock::duration Spin::yield(Clock::time_point now) {
  sched_yield();
  const Clock::duration away = Clock::now() - now;
  if (away >= kLongYield) {
    const bool again = now - naps_until_ < kProbation;
    nap_period_ =
        again ? std::min<Clock::duration>(4 * nap_period_, kLongestNapPeriod) : kShortestNapPeriod;
    naps_until_ = now + away + nap_period_;
  }
  return away;
}

}  // namespace hcasim::shim
