#pragma once

#include <cstdint>
#include <vector>

#include "model/sim/callback.hpp"
#include "model/sim/time.hpp"

namespace hcasim {

class Scheduler;

/// Calls back at a set time. Timers due at the same time fire in the order they were set.
class Timer {
 public:
  enum class Kind : uint8_t {
    /// Something is on its way through a pipeline.
    work,
    /// The protocol is waiting for something that may not come.
    timeout,
  };

  Timer(Scheduler& scheduler, Callback<> callback, Kind kind = Kind::work)
      : scheduler_(scheduler), callback_(callback), kind_(kind) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  bool pending() const { return position_ != kUnset; }
  /// Replaces any earlier setting. A time in the past means now.
  void set(Time due);
  /// For a timeout that is set again for as long as software does nothing, such as an RNR retry
  /// without limit. Once it has fired in vain it no longer keeps the simulation from being idle.
  void set_endless(Time due);
  void cancel();

 private:
  friend class Scheduler;
  static constexpr uint32_t kUnset = ~0U;

  Scheduler& scheduler_;
  Callback<> callback_;
  uint64_t fired_in_epoch_ = 0;
  uint32_t position_ = kUnset;
  Kind kind_;
  bool endless_ = false;
};

/// The event queue that all modules of a simulation share. To SystemC it is one temporally
/// decoupled process (see KernelClock), so an event costs a heap operation and not a delta cycle.
class Scheduler {
 public:
  enum class Outcome : uint8_t { stopped, idle, limit };

  Time now() const { return now_; }

  /// Fires timers until one of them calls `stop`, nothing more can happen, or the next one is due
  /// after `limit`, in which case time moves to `limit`.
  Outcome run(Time limit = kNever);
  void stop() { stopping_ = true; }
  /// Fires every timer due until `time`, whatever they ask for, and moves there.
  void advance_to(Time time);

  /// Something happened that software can react to, so endless timeouts get another chance.
  void note_progress() { ++epoch_; }

  /// Endless timeouts that are set from now on wait for the next multiple of `grain`. With a coarse
  /// one they fire seldom, and together.
  void set_endless_grain(Time grain) { endless_grain_ = grain; }

  Time next_work() const { return work_.next(); }
  Time next_timeout() const { return timeouts_.next(); }
  Time next() const { return std::min(next_work(), next_timeout()); }

  /// Before time passes `horizon`, `catch_up` is called with the time to come. It must move the
  /// horizon at least that far.
  void set_horizon(Time horizon, Callback<Time> catch_up) {
    horizon_ = horizon;
    catch_up_ = catch_up;
  }

 private:
  friend class Timer;

  /// A binary heap whose timers know their place in it, so that they can leave at any time.
  class Heap {
   public:
    struct Entry {
      uint64_t order;
      Time due;
      Timer* timer;

      /// One comparison of 128 bits has no branch to mispredict.
      bool before(const Entry& other) const { return key() < other.key(); }
      __uint128_t key() const { return __uint128_t{due} << 64 | order; }
    };

    Time next() const { return entries_.empty() ? kNever : entries_.front().due; }
    const std::vector<Entry>& entries() const { return entries_; }
    void put(Timer& timer, Time due, uint64_t order);
    void remove(uint32_t position);

   private:
    void settle(uint32_t position, Entry entry);
    void rise(uint32_t position, Entry entry);
    void place(uint32_t position, Entry entry);

    std::vector<Entry> entries_;
  };

  Heap& heap_of(const Timer& timer) { return timer.kind_ == Timer::Kind::work ? work_ : timeouts_; }
  bool idle() const;
  /// Returns false if no timer is due until `limit`.
  bool fire_next(Time limit);
  void move_to(Time time);

  Time now_ = 0;
  Time horizon_ = kNever;
  Callback<Time> catch_up_;
  Time endless_grain_ = 1;
  uint64_t order_ = 0;
  uint64_t epoch_ = 1;
  bool stopping_ = false;
  // Timeouts are many and rarely fire; apart, they leave the busy heap shallow.
  Heap work_;
  Heap timeouts_;
};

}  // namespace hcasim
