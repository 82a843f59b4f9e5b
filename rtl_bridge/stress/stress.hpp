#pragma once

#include "model/profile/profile.hpp"
#include "rtl_bridge/harness/harness.hpp"

// Random work for a new instance of a block, outside any adapter and in a time of its own. The
// slot's scoreboard checks it. Each function returns the cycles, and throws a Refusal for wrong
// ports.
namespace hcasim::rtl {

/// Counts the jobs of a run.
class Jobs {
 public:
  /// `on_progress` is called after each million.
  Jobs(uint64_t count, std::function<void()> on_progress)
      : count_(count), on_progress_(std::move(on_progress)) {}

  uint64_t done() const { return done_; }
  uint64_t total() const { return count_; }
  bool remain() const { return done_ < count_; }
  void count_one() {
    if (++done_ % 1'000'000 == 0 && on_progress_) on_progress_();
  }

 private:
  uint64_t count_;
  uint64_t done_ = 0;
  std::function<void()> on_progress_;
};

/// Completions and arms, on as many of these CQs as the block holds.
uint64_t stress_cqe_writer(const Placement& placement, const AdapterProfile& profile, Jobs jobs,
                           uint32_t cqs);
/// Doorbells, and writes that just miss being one.
uint64_t stress_doorbell(const Placement& placement, const AdapterProfile& profile, Jobs jobs);
/// WQEs of every kind, sound and faulty, on as many of these queues as the block holds.
uint64_t stress_send_queue(const Placement& placement, const AdapterProfile& profile, Jobs jobs,
                           uint32_t queues);
/// Frames of each size in turn, half of them damaged.
uint64_t stress_port(const Placement& placement, const AdapterProfile& profile, Jobs jobs,
                     uint32_t longest);
/// Writes and reads on as many connections as the block holds, some lost, repeated or wrong.
uint64_t stress_peer(const Placement& placement, const AdapterProfile& profile, Jobs jobs);

}  // namespace hcasim::rtl
