#include "runner/faults/injector.hpp"

#include <fmt/core.h>

namespace hcasim::runner {
namespace {

using Kind = FaultSpec::Kind;

void strike(const FaultSpec& spec, std::optional<Qpn> qp, AdapterControls& adapter) {
  const uint64_t nth = spec.nth.value_or(1);
  if (spec.kind == Kind::fail_request) {
    adapter.fail_request(qp, nth, spec.syndrome);
  } else if (spec.kind == Kind::fail_command) {
    if (!adapter.fail_command(fold_name(spec.command), nth, spec.command_status)) {
      refuse(spec.place, "command: this adapter's firmware has no '" + spec.command + "'");
    }
  } else if (spec.kind == Kind::fatal) {
    adapter.fail_fatally();
  } else {
    adapter.set_link(spec.kind == Kind::link_up);
  }
}

}  // namespace

void FaultInjector::tap_cables(TestbedSpec& spec) {
  spec.taps = [this, others = std::move(spec.taps)](NodeId host) {
    std::vector<CableTap*> taps = others ? others(host) : std::vector<CableTap*>();
    taps.push_back(&cables_.emplace_back(packets_, host));
    return taps;
  };
  spec.on_end = [this] { detach(); };
}

void FaultInjector::inject(const FaultSpec& spec, Target target, Testbed& testbed) {
  inject(spec, target, testbed.scheduler(), target.host ? &testbed.adapter(*target.host) : nullptr);
}

void FaultInjector::inject(const FaultSpec& spec, Target target, Scheduler& scheduler,
                           AdapterControls* adapter) {
  if (++held_ >= next_tidy_) tidy(spec.place, scheduler.now());
  if (spec.hits_packets()) return packets_.add(spec, target.host, scheduler.now() + spec.after);
  if (adapter == nullptr) refuse(spec.place, "the fault needs a 'qp' or a 'host'");
  after(spec.after, scheduler, [&spec, adapter, target] { strike(spec, target.qp, *adapter); });
  if (spec.lasts)
    after(spec.after + *spec.lasts, scheduler, [adapter] { adapter->set_link(true); });
}

void FaultInjector::tidy(Place next, Time now) {
  alarms_.remove_if([](const Alarm& alarm) { return !alarm.timer.pending(); });
  held_ = packets_.prune(now) + alarms_.size() + 1;
  if (held_ > kMostAtOnce) {
    refuse(next, fmt::format("more than {} faults are in force or waiting", kMostAtOnce));
  }
  next_tidy_ = std::min(2 * held_, kMostAtOnce + 1);
}

void FaultInjector::detach() {
  alarms_.clear();
  for (FaultyCable& cable : cables_) cable.unplug();
}

void FaultInjector::after(Time delay, Scheduler& scheduler, std::function<void()> action) {
  if (delay == 0) return action();
  alarms_.emplace_back(scheduler, std::move(action)).timer.set(scheduler.now() + delay);
}

}  // namespace hcasim::runner
