#pragma once

#include "runner/scenario/scenario.hpp"
#include "runner/steps/flows/flow_figures.hpp"
#include "runner/steps/flows/flow_list.hpp"
#include "runner/steps/flows/size_distribution.hpp"

// The steps that make their own connections, as plain values. The tables in flow_keys.cpp say what
// each means.
namespace hcasim::runner {

/// A run's attachment of this name is `FlowResults::csv`, if its step has `lists_flows`.
inline constexpr const char* kFlowsCsv = "flows";

inline const Type kScaleType = type::real(1e-6, 1e6);
/// So low a limit catches 30 for 30%.
inline const Type kLoadType = type::real(1e-6, 4);

struct TransferStep : Step {
  QpAttributes qp;
  std::string name;
  std::optional<Time> within;
  std::vector<FigureBounds> expect;
  bool lists_flows = false;

  void review(Review& review) const override;
  Action prepare(Run& run) const final;

 private:
  virtual Transfers plan(Run& run) const = 0;
  virtual Figures figures(const FlowResults& results) const = 0;
};

struct FlowsStep : TransferStep {
  std::optional<SizeDistribution> sizes;
  std::optional<uint64_t> size;
  double scale = 1;
  double load = 0.3;
  uint64_t count = 1000;
  std::vector<Ref> from;
  std::vector<Ref> to;
  std::vector<ListedFlow> list;
  FlowFile file;
  std::vector<uint64_t> classes{16 << 10, 128 << 10, 1 << 20};

  void review(Review& review) const override;
  /// Refuses keys that do not fit together.
  void check() const;

 private:
  Transfers plan(Run& run) const override;
  Transfers draw(Run& run) const;
  Figures figures(const FlowResults& results) const override { return results.of_flows(classes); }
};

struct CollectiveStep : TransferStep {
  static constexpr uint64_t kUsualSize = 64 << 10;

  uint64_t size = kUsualSize;
  std::vector<Ref> hosts;
};

struct AllToAllStep : CollectiveStep {
 private:
  Transfers plan(Run& run) const override;
  Figures figures(const FlowResults& results) const override;
};

struct AllReduceStep : CollectiveStep {
 private:
  Transfers plan(Run& run) const override;
  Figures figures(const FlowResults& results) const override;
};

}  // namespace hcasim::runner
