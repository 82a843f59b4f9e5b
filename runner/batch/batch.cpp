#include "runner/batch/batch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runner/batch/console.hpp"
#include "runner/batch/tables.hpp"
#include "runner/output/whole_file.hpp"

namespace hcasim::runner {
namespace {

/// Checks the outputs, and makes the console for the runs that these jobs or records stand for.
template <class Runs>
Console open_reports(const Runs& runs, const ReportOptions& reports, bool verbose,
                     std::vector<std::string> outputs = {}) {
  outputs.insert(outputs.end(), {reports.json ? "-" : "", reports.junit, reports.csv});
  const bool stdout_is_taken = claim_outputs(outputs);
  if (!reports.junit.empty()) check_writable(reports.junit);
  if (!reports.csv.empty()) check_writable(reports.csv);
  std::vector<RunTitle> titles;
  for (const auto& run : runs) titles.push_back(run.title);
  return {stdout_is_taken ? stderr : stdout, titles, verbose};
}

/// A shard is not held to this: what it lacks may be in another.
bool checked_something(const Records& records, const std::vector<BatchExtension>& extensions) {
  if (records.empty() || records.size() != records.front().title.total) return true;
  const auto skipped = [](const Record& run) { return run.result.verdict == Verdict::skipped; };
  std::string lack;
  if (std::ranges::all_of(records, skipped))
    lack = "nothing was checked, since every run was skipped, for the reasons above";
  for (const BatchExtension& extension : extensions) {
    if (lack.empty() && extension.unchecked) lack = extension.unchecked(records);
  }
  if (!lack.empty()) fmt::print(stderr, "hcasim: {}\n", lack);
  return lack.empty();
}

ExitStatus close_reports(Console& console, const Records& records, const ReportOptions& reports,
                         const std::vector<BatchExtension>& extensions = {}) {
  console.summarise();
  if (reports.json) write_whole("-", to_json(records));
  if (!reports.junit.empty()) write_whole(reports.junit, to_junit(records));
  if (!reports.csv.empty()) write_whole(reports.csv, to_csv(records));
  Verdict worst = Verdict::passed;
  for (const Record& record : records) worst = std::max(worst, record.result.verdict);
  if (worst == Verdict::bad_input) return kBadInput;
  return worst <= Verdict::skipped && checked_something(records, extensions) ? kAllHeld
                                                                             : kExpectationFailed;
}

RunResult run_job(const Job& job, const BatchOptions& options, RunHooks hooks) {
  if (!job.refusal.empty()) return {Verdict::bad_input, job.refusal};
  const Scenario scenario = job.source->scenario(job.point);
  if (!scenario.runs_on(*job.adapter)) {
    return {Verdict::skipped, "only for " + std::string(scenario.family->name)};
  }
  for (const BatchExtension& extension : options.extensions) {
    const std::string why = extension.skips ? extension.skips(scenario) : "";
    if (!why.empty()) return {Verdict::skipped, why};
  }
  hooks.observers = observers_of(options.extensions, job);
  return execute(scenario, profile_for(scenario, *job.adapter), hooks);
}

}  // namespace

bool claim_outputs(const std::vector<std::string>& paths) {
  std::set<std::filesystem::path> taken;
  for (const std::string& path : paths) {
    if (path.empty() || path == "/dev/null" || names_folder(path)) continue;
    if (taken.insert(std::filesystem::path(path).lexically_normal()).second) continue;
    throw InputError(path == "-" ? "only one output can have stdout, and --json takes it too"
                                 : path + ": two outputs would use this file; give each its own");
  }
  return taken.contains("-");
}

ObserverFactory observers_of(const std::vector<BatchExtension>& extensions, const Job& job) {
  return [&](const RunSetting& setting) {
    Observers all;
    for (const BatchExtension& extension : extensions) {
      if (!extension.observe) continue;
      std::ranges::move(extension.observe(job, setting), std::back_inserter(all));
    }
    return all;
  };
}

ExitStatus run_batch(const BatchOptions& options) {
  const std::vector<Job> jobs = plan_jobs(options.selection);
  std::vector<std::string> outputs;
  for (const BatchExtension& extension : options.extensions) {
    if (extension.begin) extension.begin(jobs);
    if (extension.outputs) std::ranges::move(extension.outputs(), std::back_inserter(outputs));
  }
  Console console = open_reports(jobs, options.reports, options.isolation.verbose, outputs);
  Records records;
  isolate(
      jobs.size(), console.status.watching(options.isolation),
      [&](size_t index, RunHooks hooks) { return run_job(jobs[index], options, std::move(hooks)); },
      [&](size_t index, Outcome outcome) {
        console.report(records.emplace_back(Record{std::move(outcome), jobs[index].title}));
        records.back().transcript = {};
      });
  const ExitStatus status = close_reports(console, records, options.reports, options.extensions);
  for (const BatchExtension& extension : options.extensions) {
    if (extension.end) extension.end(records);
  }
  for (const BatchExtension& extension : options.extensions) {
    if (extension.conclude) extension.conclude(status);
  }
  return status;
}

ExitStatus merge_batches(const std::vector<std::string>& files, const ReportOptions& reports) {
  const Records records = merge_json(files);
  Console console = open_reports(records, reports, false);
  for (const Record& record : records) console.report(record);
  return close_reports(console, records, reports);
}

}  // namespace hcasim::runner
