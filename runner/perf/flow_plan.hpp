#pragma once

#include "runner/perf/platform.hpp"
#include "runner/steps/flows/flow_steps.hpp"

namespace hcasim::runner::perf {

/// The test `flows`, `all_to_all` or `all_reduce`, with every option checked.
struct FlowPlan {
  enum class Kind : uint8_t { flows, all_to_all, all_reduce };

  /// Nothing if it is none of these.
  static std::optional<Kind> kind_of(std::string_view test);
  FlowPlan(const Options& options, Kind test_kind);

  /// The run for one of `sizes`.
  Scenario scenario(uint64_t size) const;

  const Kind kind;
  /// For `flows`.
  FlowsStep flows;
  const Platform platform;
  /// For `flows`, just 0.
  std::vector<uint64_t> sizes{0};

 private:
  void choose_flows(const Options& options);
  void choose_sizes(const Options& options);
};

}  // namespace hcasim::runner::perf
