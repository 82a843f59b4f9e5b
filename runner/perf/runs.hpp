#pragma once

#include <map>

#include "runner/batch/batch.hpp"

namespace hcasim::runner::perf {

/// The figures of one run, by name.
using Row = std::map<std::string, double, std::less<>>;
using Extensions = std::vector<BatchExtension>;

struct PlannedRun {
  RunTitle title;
  const AdapterProfile* profile;
  /// It is made in the run's own process.
  std::function<Scenario()> scenario;
  /// What is known before the run.
  Row row;
};

/// Does each run in a process of its own, and hands over the rows in order. Throws an InputError or
/// a Failure for a run that does not pass.
void run_each(const std::vector<PlannedRun>& runs, const Extensions& extensions,
              const std::function<void(size_t, const Row&, const RunResult&)>& done);

}  // namespace hcasim::runner::perf
