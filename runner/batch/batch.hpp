#pragma once

#include "runner/batch/record.hpp"
#include "runner/input_error.hpp"

namespace hcasim::runner {

struct ReportOptions {
  /// stdout holds one array, and the report for people goes to stderr.
  bool json = false;
  std::string junit;
  std::string csv;
};

/// What an option such as `--trace` adds to a batch. Each member may be empty.
struct BatchExtension {
  /// In the parent, before the first run: the place to refuse options that do not fit the jobs.
  std::function<void(const std::vector<Job>& jobs)> begin;
  /// Why a run is of no use to it; or empty.
  std::function<std::string(const Scenario& scenario)> skips;
  /// In each run's own process, before its testbed is built.
  std::function<Observers(const Job& job, const RunSetting& setting)> observe;
  /// In the parent, after the last run. The results hold what the observers attached.
  std::function<void(const Records& records)> end;
  /// What it was told to write to, as the user gave it.
  std::function<std::vector<std::string>()> outputs;
  /// In the parent, if no run failed and no shard is missing: says what it was asked to check and
  /// found in no run, which fails the command. Or else returns nothing.
  std::function<std::string(const Records& records)> unchecked;
  /// In the parent, last of all.
  std::function<void(ExitStatus status)> conclude;
};

/// Refuses two outputs that would write over each other. Returns whether one has stdout.
bool claim_outputs(const std::vector<std::string>& paths);
/// Both arguments must outlive the run.
ObserverFactory observers_of(const std::vector<BatchExtension>& extensions, const Job& job);

struct BatchOptions {
  Selection selection;
  Isolation isolation;
  ReportOptions reports;
  std::vector<BatchExtension> extensions;
};

/// `hcasim run`
ExitStatus run_batch(const BatchOptions& options);
/// `hcasim merge`: reports on the `--json` outputs of all shards as one run would have.
ExitStatus merge_batches(const std::vector<std::string>& files, const ReportOptions& reports);

}  // namespace hcasim::runner
