#include "runner/perf/runs.hpp"

#include "runner/batch/status_line.hpp"

namespace hcasim::runner::perf {

void run_each(const std::vector<PlannedRun>& runs, const Extensions& extensions,
              const std::function<void(size_t, const Row&, const RunResult&)>& done) {
  std::vector<Job> jobs;
  for (const PlannedRun& run : runs) {
    RunTitle& title = jobs.emplace_back(Job{run.title}).title;
    title.index = jobs.size() - 1;
    title.total = runs.size();
  }
  for (const BatchExtension& extension : extensions) extension.begin(jobs);
  Records records;
  // A recording is wanted most of a run that failed.
  const auto end = [&] {
    for (const BatchExtension& extension : extensions) extension.end(records);
  };

  const auto work = [&](size_t index, RunHooks hooks) {
    hooks.observers = observers_of(extensions, jobs[index]);
    return execute(runs[index].scenario(), *runs[index].profile, hooks);
  };
  StatusLine status;
  status.show(0, runs.size());
  isolate(runs.size(), status.watching({.timeout_seconds = 0}), work,
          [&](size_t index, Outcome outcome) {
            status.clear();
            const RunResult& result =
                records.emplace_back(Record{std::move(outcome), jobs[index].title}).result;
            if (result.verdict == Verdict::bad_input) throw InputError(result.message);
            if (result.verdict != Verdict::passed) {
              end();
              throw Failure({}, result.message);
            }
            Row row = runs[index].row;
            for (const auto& [name, value] : result.measurements) row[name] = value;
            done(index, row, result);
            status.show(index + 1, runs.size());
          });
  status.clear();
  end();
}

}  // namespace hcasim::runner::perf
