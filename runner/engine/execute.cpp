#include "runner/engine/execute.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "runner/engine/provider_entropy.hpp"
#include "runner/engine/run.hpp"
#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

/// The providers take settings from the environment, and a scenario must mean the same everywhere.
void fix_provider_settings() {
  std::vector<std::string> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("MLX4_") || text.starts_with("MLX5_")) {
      settings.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : settings) unsetenv(name.c_str());
  // Or libmlx5 reads /proc/cpuinfo for each host, and delays its polls on some processors.
  setenv("MLX5_STALL_CQ_POLL", "0", 1);
}

/// The machine's fault, and no crash. The drivers keep files under TMPDIR.
bool is_lack_of_room(const std::exception& error) {
  const auto* failed_call = dynamic_cast<const std::system_error*>(&error);
  const int number = failed_call != nullptr ? failed_call->code().value() : 0;
  return number == ENOSPC || number == EDQUOT || number == EFBIG || number == ENOMEM;
}

void attempt(RunResult& result, const Action& action) {
  try {
    action();
  } catch (const Failure& failure) {
    result.fail(Verdict::failed, failure.what());
  } catch (const InputError& error) {
    result.fail(Verdict::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    result.fail(Verdict::bad_input,
                "the run ran out of memory; use fewer hosts or smaller queues, or raise ulimit -v");
  } catch (const std::exception& error) {
    result.fail(is_lack_of_room(error) ? Verdict::bad_input : Verdict::crashed, error.what());
  }
}

void require_steps(const Scenario& scenario, const Family& family) {
  if (scenario.steps.empty()) {
    refuse(scenario.place, "steps: there are none, so nothing is checked; add one");
  }
  if (acts_on(scenario.steps, family)) return;
  refuse(scenario.steps.front()->place,
         fmt::format(
             "no step is for {0}, so nothing is checked there; add one, or skip {0} with 'family'",
             family.name));
}

/// Names a slot that the steps need and that has no block; or is empty.
std::string_view empty_slot(const Scenario& scenario, const Observers& observers) {
  Needs needs;
  declare(scenario.steps, needs);
  for (const std::string_view slot : needs.slots) {
    if (std::ranges::none_of(observers, [slot](const auto& one) { return one->can_stress(slot); }))
      return slot;
  }
  return {};
}

}  // namespace

RunResult execute(const Scenario& scenario, const AdapterProfile& profile, const RunHooks& hooks) {
  fix_provider_settings();
  seed_provider_entropy(scenario.seed);

  RunResult result;
  EventStream events;
  Names names;
  Observers observers;
  std::optional<Run> run;
  bool has_port_block = false;
  attempt(result, [&] {
    TestbedSpec spec{profile, scenario.link, scenario.fabric, scenario.hosts};
    spec.jitter = scenario.jitter;
    spec.seed = scenario.seed;
    for (const HostSpec& host : scenario.hosts) names.add_host(host.name);
    if (hooks.observers) observers = hooks.observers({scenario, profile, events, names});
    if (const std::string_view slot = empty_slot(scenario, observers); !slot.empty()) {
      result = {Verdict::skipped, fmt::format("needs --rtl {}", slot)};
      return observers.clear();
    }
    for (const auto& observer : observers) observer->shape(spec);
    // An RTL peer may have brought a host of its own.
    for (const HostSpec& host : std::span(spec.hosts).subspan(scenario.hosts.size()))
      names.add_host(host.name);
    has_port_block = spec.taps != nullptr;

    run.emplace(scenario, std::move(spec), events, names, hooks, result);
    run->observers = observers;
    run->objects.set_up();
    require_steps(scenario, *profile.family);
    const Action steps = prepare(scenario.steps, *run);
    run->testbed.start_clock();
    for (const auto& observer : observers) observer->start(run->testbed);
    for (const FaultSpec& fault : scenario.faults) run->inject(fault);
    steps();
    run->call_off_later_faults();
  });
  if (run) result.time = run->now();
  if (result.verdict == Verdict::passed) {
    attempt(result, [&] {
      for (const auto& observer : observers) observer->steps_passed();
      go_idle(run->testbed, has_port_block);
      check_leftovers(run->journal.failures, std::move(run->meant_leftovers));
    });
  }
  if (run) run->account_for_faults();
  for (const auto& observer : observers) attempt(result, [&] { observer->finish(result); });
  for (const auto& observer : observers) attempt(result, [&] { observer->conclude(result); });
  if (run && run->transcript) run->transcript.echo_output();
  // Tearing down is no part of the run.
  events = {};
  return result;
}

}  // namespace hcasim::runner
