#pragma once

#include "runner/perf/flow_plan.hpp"
#include "runner/perf/runs.hpp"

namespace hcasim::runner::perf {

/// The table of a FlowPlan: a line for each class of flows, or for each size of a collective.
class FlowTable {
 public:
  explicit FlowTable(const FlowPlan& plan) : plan_(plan) {}

  std::string head() const;
  std::string line(const Row& row) const;

 private:
  const FlowPlan& plan_;
};

}  // namespace hcasim::runner::perf
