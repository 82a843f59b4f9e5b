#include "rtl_bridge/harness/harness.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {

Harness::Harness(Placement placement, Scheduler& scheduler, double core_clock_mhz)
    : placement_(std::move(placement)),
      scheduler_(scheduler),
      period_(period_of(placement_.design.choice.clock_mhz.value_or(core_clock_mhz))),
      other_clocks_(placement_.design.choice, period_),
      timer_(std::in_place, scheduler, Callback<>::to<&Harness::tick>(this)) {}

void Harness::finish() {
  if (!halted()) guarded(&Harness::run_final_blocks);
  halt();
}

void Harness::halt() {
  if (std::exchange(state_, State::halted) != State::halted && wants_coverage())
    placement_.take_coverage(ports_->coverage() + cases());
  timer_.reset();
  ports_->close();
}

void Harness::power_on(Ports& ports) {
  ports.check_ports();
  ports_ = &ports;
  restart();
}

void Harness::restart() {
  // A block may have work of its own from the start.
  if (guarded(&Harness::reset)) wake();
}

bool Harness::ask_for_rest() {
  rest_awaited_ = state_ == State::running;
  return !rest_awaited_;
}

void Harness::start_clock() {
  state_ = State::running;
  edge_ = std::max(edge_, scheduler_.elapsed() / period_ + 1);
  other_clocks_.skip_to((edge_ - 1) * period_);
  note_progress();
  plan_edge();
}

inline void Harness::plan_edge() {
  const bool at_once = runs_during_set_up_ && now() < scheduler_.origin();
  timer_->set(at_once ? now() : scheduler_.origin() + edge_ * period_);
}

void Harness::tick() {
  if (guarded(&Harness::cycle)) return plan_edge();
  // Whoever waits for a block that has just been stopped must not wait for ever.
  if (std::exchange(rest_awaited_, false) || halted()) on_rest();
}

inline bool Harness::guarded(bool (Harness::*step)()) {
  Problem problem;
  try {
    return (this->*step)();
  } catch (const Refusal& refusal) {
    problem = {true, refusal.what()};
  } catch (const Misbehaviour& misbehaviour) {
    problem = {false, misbehaviour.what()};
  }
  problem.message = fmt::format(
      "{} on {}, at {:.3f} ns, cycle {}: {}", name_of(placement_.design.choice.slot),
      placement_.host, static_cast<double>(edge_ * period_) / kNanosecond, edge_, problem.message);
  draw_last_edge();
  halt();
  placement_.report(problem);
  return false;
}

bool Harness::reset() {
  const Choice& choice = placement_.design.choice;
  const auto hold = [&](bool active) {
    for (size_t index = 0; index < choice.resets.size(); ++index)
      ports_->resets[index].set(active == choice.resets[index].active_high);
  };
  hold(true);
  const uint64_t first = edge_;
  ports_->eval((first - 1) * period_);
  const Time longest = std::max(period_, other_clocks_.longest_period());
  while ((edge_ - first) * period_ < choice.reset_cycles * longest) {
    fall();
    rise();
  }
  check_quiet("after reset");
  hold(false);
  return true;
}

bool Harness::cycle() {
  const bool has_input = drive();
  for (Source* source : ports_->sources) source->drive();
  for (Sink* sink : ports_->sinks) sink->drive();
  fall();

  for (Sink* sink : ports_->sinks) sink->sample();
  if (!ports_->has_idle) [[unlikely]] {
    assume_idleness(has_input);
  }
  if (!has_input && ports_->idle != 0) {
    check_quiet("while idle_o is high");
    check_done();
    state_ = State::asleep;
    ++edge_;
    return false;
  }
  for (Source* source : ports_->sources) {
    if (source->sample() && source->is_progress) note_progress();
  }
  sample();
  if (cycles_ - last_progress_ >= placement_.design.choice.stall_cycles) fail_stalled();
  rise();
  return true;
}

bool Harness::run_final_blocks() {
  edge_ = std::max(edge_, scheduler_.elapsed() / period_);
  ports_->run_final_blocks(edge_ * period_);
  return false;
}

void Harness::assume_idleness(bool has_input) {
  const bool is_quiet = !has_input && std::ranges::none_of(ports_->sinks, &Sink::valid);
  quiet_cycles_ = is_quiet ? quiet_cycles_ + 1 : 0;
  if (is_quiet) note_progress();
  ports_->assumed_idle = quiet_cycles_ > placement_.design.choice.quiet_cycles;
}

inline void Harness::set_clock(uint8_t level, Time time) {
  if (!other_clocks_.empty()) [[unlikely]] {
    other_clocks_.run_until(time, *ports_);
  }
  ports_->clock = level;
  ports_->eval(time);
}

inline void Harness::fall() { set_clock(0, edge_ * period_ - period_ / 2); }

inline void Harness::rise() {
  set_clock(1, edge_ * period_);
  ++edge_;
  ++cycles_;
}

/// So that the waves reach the time in the report.
void Harness::draw_last_edge() {
  if (ports_->clock != 0) return;
  try {
    rise();
    fall();
  } catch (const Misbehaviour&) {
    return;  // The first problem is the one to report.
  }
}

void Harness::check_quiet(std::string_view when) const {
  for (const Sink* sink : ports_->sinks) {
    if (sink->valid())
      throw Misbehaviour(fmt::format("{}valid_o is high {}", sink->prefix(), when));
  }
}

void Harness::fail_stalled() const {
  std::string awaited = ports_->idle != 0 ? "a write has no response" : "idle_o stays low";
  for (const Source* source : ports_->sources) {
    if (source->pending())
      awaited = fmt::format("{0}valid_i waits for {0}ready_o", source->prefix());
  }
  throw Misbehaviour(fmt::format("stalled for {} cycles: {}", cycles_ - last_progress_, awaited));
}

}  // namespace hcasim::rtl
