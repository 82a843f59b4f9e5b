#pragma once

#include <span>

#include "runner/perf/calibration/source.hpp"
#include "runner/perf/test_plan.hpp"

namespace hcasim::runner::perf {

/// One measured figure, the test that gives the model's, and what that gave.
struct Comparison {
  const Source* source;
  const Series* series;
  Sample sample;
  TestPlan plan;
  double model = 0;
  /// For a path that is not known: what it adds to each crossing.
  std::optional<double> offset_ns;

  /// How often a latency includes a path that is not known.
  double unknown_crossings() const;
  double predicted() const { return model + unknown_crossings() * offset_ns.value_or(0) / 1000; }
  /// Of the prediction, in percent.
  double error() const { return (predicted() / sample.value - 1) * 100; }
  /// "latency", "bandwidth" (from 64 KiB), "rate" (of smaller messages) or "doubted".
  std::string_view kind() const;
};
using Comparisons = std::vector<Comparison>;

/// Those of one source follow each other. The sources must outlive the result.
Comparisons plan_comparisons(std::span<const Source> sources);
/// Sets each `model`.
void simulate(std::span<Comparison> comparisons);
/// The comparisons of each source.
std::vector<std::span<Comparison>> by_source(Comparisons& comparisons);

/// Gives one source's comparisons the offset that explains its short messages best, if they have
/// a path that is not known.
void fit_offset(std::span<Comparison> comparisons);

/// The median and the worst size of the errors, for each kind, as in "latency_median".
using ErrorSummary = std::map<std::string, double>;
ErrorSummary summarise(std::span<const Comparison> comparisons);

}  // namespace hcasim::runner::perf
