#pragma once

#include "runner/perf/platform.hpp"
#include "runner/steps/traffic/traffic.hpp"

namespace hcasim::runner::perf {

/// A test with every option checked and every default filled in.
struct TestPlan : Platform {
  explicit TestPlan(const Options& options);

  /// The run for one message size.
  Scenario scenario(uint32_t size) const;

  bool latency = false;
  Pattern pattern = Pattern::pair;

  /// All of a flow but its QPs and what depends on the size.
  FlowSpec flow;
  std::vector<uint32_t> sizes;
  ibv_qp_type connection = IBV_QPT_RC;
  uint32_t inline_size = 0;
  uint32_t qps = 1;
  uint32_t cores = 1;
  uint8_t outstanding_reads = 1;
  bool events;
  bool use_srq;
  bool no_blueflame;
  bool breakdown;

 private:
  void choose_test(const Options& options);
  void choose_pattern(const Options& options);
  void choose_sizes(const Options& options);
  void choose_queues(const Options& options);
};

}  // namespace hcasim::runner::perf
