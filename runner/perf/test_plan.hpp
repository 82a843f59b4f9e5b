#pragma once

#include "runner/perf/options.hpp"
#include "runner/scenario/scenario.hpp"
#include "runner/steps/traffic/traffic.hpp"

namespace hcasim::runner::perf {

enum class Pattern : uint8_t { pair, permutation, incast };

/// A test with every option checked and every default filled in.
struct TestPlan {
  explicit TestPlan(const Options& options);

  /// The run for one message size.
  Scenario scenario(uint32_t size) const;

  bool latency = false;
  AdapterProfile profile;
  LinkType link = LinkType::infiniband;
  Topology fabric = Topology::direct;
  uint32_t hosts = 2;
  Pattern pattern = Pattern::pair;
  uint64_t seed = 1;
  double loss = 0;

  /// All of a flow but its QPs and what depends on the size.
  FlowSpec flow;
  std::vector<uint32_t> sizes;
  ibv_qp_type connection = IBV_QPT_RC;
  ibv_mtu mtu = IBV_MTU_4096;
  uint32_t inline_size = 0;
  uint32_t qps = 1;
  uint32_t cores = 1;
  uint8_t outstanding_reads = 1;
  bool events;
  bool use_srq;
  bool no_blueflame;
  bool breakdown;

  uint32_t mtu_bytes() const { return 128U << mtu; }

 private:
  void choose_test(const Options& options);
  void choose_hardware(const Options& options);
  void choose_hosts(const Options& options);
  void choose_sizes(const Options& options);
  void choose_queues(const Options& options);
};

}  // namespace hcasim::runner::perf
