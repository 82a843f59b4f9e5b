#pragma once

#include "runner/config/keys.hpp"
#include "runner/results/result.hpp"

// What a step measures: reported under a name, and held to bounds.
namespace hcasim::runner {

class Review;
class Run;

using Figures = std::vector<Measurement>;

/// What one of a step's figures must lie between.
struct FigureBounds {
  std::string name;
  Place place;
  std::optional<double> min;
  std::optional<double> max;

  void review(Review& review) const;
  void check(const Figures& figures) const;
};

const Table& bounds_keys();

/// Adds them to the run's result and its transcript, as PREFIX_NAME if there is a prefix.
void report_figures(Run& run, const std::string& prefix, const Figures& figures);

}  // namespace hcasim::runner
