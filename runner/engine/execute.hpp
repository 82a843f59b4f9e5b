#pragma once

#include "runner/engine/progress.hpp"
#include "runner/scenario/scenario.hpp"
#include "runner/testbed/names.hpp"
#include "runner/testbed/observer.hpp"

namespace hcasim::runner {

/// What an observer is made from. All of it lasts until the observer is destroyed.
struct RunSetting {
  const Scenario& scenario;
  const AdapterProfile& profile;
  /// Subscribe at once to see the drivers start.
  EventStream& events;
  const Names& names;
};

using ObserverFactory = std::function<Observers(const RunSetting&)>;

/// What a run is connected to. Each may be empty.
struct RunHooks {
  ObserverFactory observers;
  /// Is given an account of each post, completion and reason, in whole lines.
  std::function<void(std::string_view)> narrate;
  /// What this process has printed so far, from the given byte on.
  std::function<std::string(size_t)> output;
  /// For a step that is long, and sure to end.
  std::function<void()> restart_time_limit;
  Progress* progress = nullptr;
};

/// Runs a scenario whose set-up has been implied. A process can do this once; see
/// batch/isolate.hpp.
RunResult execute(const Scenario& scenario, const AdapterProfile& profile,
                  const RunHooks& hooks = {});

}  // namespace hcasim::runner
