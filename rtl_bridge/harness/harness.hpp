#pragma once

#include <functional>

#include "model/sim/scheduler.hpp"
#include "rtl_bridge/harness/other_clocks.hpp"

namespace hcasim::rtl {

/// Why a block was stopped.
struct Problem {
  /// It lacks what the run needs. Otherwise it misbehaved.
  bool refused = false;
  /// With the slot, the host, the time and the cycle.
  std::string message;
  /// Of a refusal: it skips a scenario, which just has no place for the block.
  bool unfit = false;
};

/// One block in one adapter.
struct Placement {
  const Design& design;
  std::string host;
  bool lockstep = false;
  Stimulus stimulus;
  /// A problem is not thrown, since it may arise under a firmware command. The block has stopped.
  std::function<void(const Problem&)> report;
  /// If set, it gets the block's coverage at the end.
  std::function<void(const std::string&)> take_coverage;
};

/// Resets and clocks a block. Edge n is at n periods, but the clock runs only while the block has
/// something to do. Each slot derives from this.
class Harness {
 public:
  virtual ~Harness() = default;

  /// Edges that were simulated.
  bool halted() const { return state_ == State::halted; }
  uint64_t cycles() const { return cycles_; }
  /// Whether it was given anything of what its slot is for.
  bool had_work() const { return had_work_; }
  /// Runs the block's `final` blocks, unless it has gone wrong before, and halts it.
  void finish();
  /// Stops the block for good and completes its waves. It then needs the scheduler no more.
  void halt();

 protected:
  Harness(Placement placement, Scheduler& scheduler, double core_clock_mhz);

  /// Checks the ports and takes the block through reset.
  void power_on(Ports& ports);
  /// Resets a block that is idle.
  void restart();
  /// There is something for the block.
  void wake() {
    if (state_ == State::asleep) start_clock();
  }
  /// Returns true if the clock has stopped; or returns false, and calls `on_rest` when it does.
  bool ask_for_rest();
  virtual void on_rest() {}
  /// The firmware waits for this block, so its clock runs before time zero too. Those edges take no
  /// time, and its later ones are that much later.
  void run_during_set_up() { runs_during_set_up_ = true; }
  /// Starts the count towards a stall again. A transfer into the block does so by itself.
  void note_progress() { last_progress_ = cycles_; }
  /// What a driver does before time zero does not count.
  void note_work() { had_work_ |= scheduler_.elapsed() != 0; }

  bool lockstep() const { return placement_.lockstep; }
  bool wants_coverage() const { return static_cast<bool>(placement_.take_coverage); }
  uint64_t edge() const { return edge_; }
  Time now() const { return scheduler_.now(); }

  /// Loads the pins for the coming edge. Returns whether any input is under way or waiting.
  virtual bool drive() = 0;
  /// Acts on this edge's transfers out of the block.
  virtual void sample() = 0;
  /// The block is idle. Throws if it still owes something.
  virtual void check_done() = 0;
  /// The slot's own coverage points, in Verilator's format.
  virtual std::string cases() const { return {}; }

 private:
  enum class State : uint8_t { asleep, running, halted };

  void start_clock();
  void plan_edge();
  void tick();
  /// Returns whether the clock must go on.
  bool guarded(bool (Harness::*step)());
  bool reset();
  bool cycle();
  bool run_final_blocks();
  void assume_idleness(bool has_input);
  void set_clock(uint8_t level, Time time);
  void fall();
  void rise();
  void draw_last_edge();
  void check_quiet(std::string_view when) const;
  [[noreturn]] void fail_stalled() const;

  Placement placement_;
  Scheduler& scheduler_;
  Time period_;
  OtherClocks other_clocks_;
  std::optional<Timer> timer_;
  Ports* ports_ = nullptr;
  State state_ = State::asleep;
  /// The one to come.
  uint64_t edge_ = 1;
  uint64_t cycles_ = 0;
  uint64_t last_progress_ = 0;
  uint64_t quiet_cycles_ = 0;
  bool had_work_ = false;
  bool rest_awaited_ = false;
  bool runs_during_set_up_ = false;
};

}  // namespace hcasim::rtl
