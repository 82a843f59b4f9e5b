#pragma once

#include "runner/perf/perf.hpp"

namespace hcasim::runner::perf {

/// perftest's layout, column for column, so that scripts written for it can read ours.
class ResultTable {
 public:
  ResultTable(const TestPlan& plan, bool in_gbits) : plan_(plan), in_gbits_(in_gbits) {}

  std::string head() const;
  std::string line(const Row& row) const;
  static std::string foot();

 private:
  std::string title() const;
  std::string set_up() const;
  std::string bandwidths(const Row& row) const;

  const TestPlan& plan_;
  bool in_gbits_;
};

}  // namespace hcasim::runner::perf
