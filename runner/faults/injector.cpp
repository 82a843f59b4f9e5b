#include "runner/faults/injector.hpp"

#include <fmt/core.h>

namespace hcasim::runner {

void FaultInjector::tap_cables(TestbedSpec& spec) {
  spec.taps = [this, others = std::move(spec.taps)](NodeId host) {
    std::vector<CableTap*> taps = others ? others(host) : std::vector<CableTap*>();
    const bool far_end = std::ranges::any_of(taps, &CableTap::is_far_end);
    if (!taps.empty()) {
      blocks_hide_packets_ |= !far_end;
      const FaultyCable::Stretch inner{
          .outbound = far_end, .inbound = false, .ends_at_block = true};
      taps.insert(taps.begin(), &cables_.emplace_back(packets_, host, inner));
    }
    taps.push_back(
        &cables_.emplace_back(packets_, host, FaultyCable::Stretch{.outbound = !far_end}));
    return taps;
  };
  spec.on_end = [this] {
    detach();
    for (FaultyCable& cable : cables_) cable.unplug();
  };
}

void FaultInjector::inject(const FaultSpec& spec, Target target, Testbed& testbed) {
  check_command(spec, *testbed.spec().profile.family);
  inject(spec, target, testbed.scheduler(), target.host ? &testbed.adapter(*target.host) : nullptr);
}

void FaultInjector::inject(const FaultSpec& spec, Target target, Scheduler& scheduler,
                           AdapterControls* adapter) {
  if (++held_ >= next_tidy_) tidy(spec.place, scheduler.elapsed());
  FaultTally& tally = tally_of(spec);
  const Time start = scheduler.elapsed() + spec.after;
  tally.start = std::min(tally.start, start);
  if (spec.hits_packets()) return packets_.add(tally, target.host, start);
  after(spec.after, scheduler, true, [this, &tally, target, &scheduler, adapter] {
    strike(tally, target, scheduler, *adapter);
  });
}

void FaultInjector::call_off_the_rest(Time now, std::string about_end) {
  end_ = now;
  about_end_ = std::move(about_end);
  alarms_.remove_if(std::mem_fn(&Alarm::starts_fault));
}

void FaultInjector::account(RunResult& result) {
  packets_.update_tallies();
  const bool would_pass = result.verdict == Verdict::passed;
  for (const FaultTally& tally : tallies_) {
    result.faults.push_back(tally.count());
    if (!would_pass || tally.is_satisfied()) continue;
    result.fail_too(Verdict::failed, tally.complaint({end_, about_end_, packets_.saw_packets(),
                                                      packets_.looped_back(), packets_.sent_out(),
                                                      blocks_hide_packets_}));
  }
  if (would_pass && result.verdict != Verdict::passed)
    result.message += "\nA fault that need not fire takes 'optional: true'.";
}

FaultTally& FaultInjector::tally_of(const FaultSpec& spec) {
  FaultTally*& tally = tally_by_spec_[&spec];
  if (tally == nullptr) tally = &tallies_.emplace_back(FaultTally{spec});
  return *tally;
}

void FaultInjector::strike(FaultTally& tally, Target target, Scheduler& scheduler,
                           AdapterControls& adapter) {
  using enum FaultSpec::Kind;
  const FaultSpec& spec = tally.spec;
  const NodeId host = *target.host;
  const uint64_t nth = spec.nth.value_or(1);
  HostState& state = hosts_[host];
  tally.met_failed_adapter |= state.failed;
  const auto note_change = [&](bool changed, std::string_view what) {
    note(tally, host, changed ? FaultOutcome::hit : FaultOutcome::overruled, what);
    return changed;
  };
  if (spec.kind == fail_request) {
    // The reason for its completion says what happened.
    adapter.fail_request(
        target.qp, nth, spec.syndrome,
        [this, &tally, host](Qpn, FaultOutcome outcome) { note(tally, host, outcome, ""); });
  } else if (spec.kind == fail_command) {
    const auto witness = [this, &tally, host](const std::string& command, FaultOutcome outcome) {
      note(tally, host, outcome,
           fmt::format("the firmware command {} failed with {}", command,
                       command_status_of(tally.spec)));
    };
    adapter.fail_command(fold_name(spec.command), nth, spec.command_status, witness);
  } else if (spec.kind == fatal) {
    state.failed = true;
    note_change(adapter.fail_fatally(), "the adapter stopped with a fatal error");
  } else if (spec.kind == link_up) {
    note_change(adapter.set_link(true), "the link came up");
  } else if (note_change(adapter.set_link(false), "the link went down")) {
    const uint64_t outage = ++state.outages;
    if (!spec.lasts) return;
    after(*spec.lasts, scheduler, false, [&state, outage, &adapter] {
      if (state.outages == outage) adapter.set_link(true);
    });
  }
}

void FaultInjector::note(FaultTally& tally, NodeId host, FaultOutcome outcome,
                         std::string_view what) const {
  ++(outcome == FaultOutcome::overruled ? tally.overruled : tally.chances);
  if (outcome != FaultOutcome::hit) return;
  ++tally.hits;
  if (announce && !what.empty())
    announce(host, fmt::format("{} through an injected fault ({})", what, tally.spec.place.text()));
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
  announce = nullptr;
  packets_.clear();
  alarms_.clear();
}

void FaultInjector::after(Time delay, Scheduler& scheduler, bool starts_fault,
                          std::function<void()> action) {
  if (delay == 0) return action();
  Alarm& alarm = alarms_.emplace_back(scheduler, std::move(action));
  alarm.starts_fault = starts_fault;
  alarm.timer.set(scheduler.now() + delay);
}

}  // namespace hcasim::runner
