#pragma once

#include "runner/perf/options.hpp"

namespace hcasim::runner::perf {

struct AccuracyOptions {
  /// Files of measurements; by default the shipped ones.
  std::vector<std::string> files;
  std::string plot;
  bool verbose = false;
  bool refit = false;
};

/// Does what `hcasim accuracy` does, and returns its exit status.
int report_accuracy(const AccuracyOptions& options);

/// Prints a profile that extends `hardware`'s, fitted to what perftest printed.
void fit_host(const std::vector<std::string>& logs, const Options& hardware);

}  // namespace hcasim::runner::perf
