#pragma once

#include "runner/perf/calibration/comparison.hpp"

namespace hcasim::runner::perf {

/// A line for each figure.
std::string figure_table(std::span<const Comparison> comparisons);
/// A line for each source, then for all that state their path, and for all.
std::string error_table(Comparisons& comparisons);
/// An SVG image, with a panel for each source's latencies and another for its bandwidths.
std::string plot(Comparisons& comparisons);

}  // namespace hcasim::runner::perf
