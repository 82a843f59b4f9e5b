#pragma once

#include "runner/engine/observer.hpp"

namespace hcasim::runner {

/// What a run is connected to. Each may be empty.
struct RunHooks {
  ObserverFactory observers;
  /// Is given an account of each post, completion and reason, in whole lines.
  std::function<void(std::string_view)> narrate;
  /// What this process has printed so far, from the given byte on.
  std::function<std::string(size_t)> output;
};

/// Runs a scenario whose set-up has been implied. A process can do this once; see
/// batch/isolate.hpp.
RunResult execute(const Scenario& scenario, const AdapterProfile& profile,
                  const RunHooks& hooks = {});

}  // namespace hcasim::runner
