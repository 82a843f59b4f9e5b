#pragma once

#include "runner/perf/runs.hpp"
#include "runner/perf/test_plan.hpp"

namespace hcasim::runner::perf {

struct Point {
  const TestPlan* plan;
  uint32_t size;
};

/// See `run_each`.
void measure(const std::vector<Point>& points, const std::function<void(size_t, const Row&)>& done);

/// Does what `hcasim perf` does, and returns its exit status.
int run_perf(const Options& options, const Extensions& extensions);

}  // namespace hcasim::runner::perf
