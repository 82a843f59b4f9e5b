#pragma once

#include "runner/engine/execute.hpp"

namespace hcasim::runner {

/// What the parent learns of a run.
struct Outcome {
  RunResult result;
  /// What the run printed on stdout and stderr, up to 1 MiB.
  std::string output;
  std::string transcript;
  double wall_seconds = 0;
};

struct Isolation {
  /// Runs at a time; 0 stands for one on each core.
  unsigned parallel = 0;
  /// Of real time for each run; 0 sets no limit.
  double timeout_seconds = 60;
  /// Keep a transcript.
  bool verbose = false;
  /// Start no more runs once one has neither passed nor been skipped.
  bool fail_fast = false;
  /// If set, it is called in the parent a few times a second, for the earliest run that has yet to
  /// end, once that has taken a second.
  std::function<void(const Progress&)> on_progress;
};

/// Does `work` for each index below `count`, each in a child process of its own: SystemC elaborates
/// once, and a crash must stop no other run. `work` is given hooks that lead back to the parent.
/// `done` is called in the parent, in the order of the indices.
void isolate(size_t count, const Isolation& isolation,
             const std::function<RunResult(size_t index, RunHooks hooks)>& work,
             const std::function<void(size_t index, Outcome outcome)>& done);

}  // namespace hcasim::runner
