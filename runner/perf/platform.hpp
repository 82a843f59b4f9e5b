#pragma once

#include "runner/perf/options.hpp"
#include "runner/scenario/scenario.hpp"

namespace hcasim::runner::perf {

enum class Pattern : uint8_t { pair, permutation, incast };
extern const Choices kPatterns;

/// Refuses the option of this name unless the condition holds.
void need(bool holds, std::string_view name, std::string_view message);
/// For any test but `flows`.
void refuse_flow_options(const Options& options);

/// The hosts and the fabric that a test runs on.
struct Platform {
  explicit Platform(const Options& options, uint32_t usual_hosts = 2);

  /// With its hosts and faults, and nothing else.
  Scenario bare_scenario(Place place) const;
  uint32_t mtu_bytes() const { return 128U << mtu; }
  /// "100 Gb/s link, PCIe 3.0 x16, 2 hosts, fabric: direct"
  std::string describe() const;

  AdapterProfile profile;
  LinkType link = LinkType::infiniband;
  Topology fabric = Topology::direct;
  uint32_t hosts = 2;
  uint64_t seed = 1;
  double loss = 0;
  ibv_mtu mtu = IBV_MTU_4096;

 private:
  void choose_hardware(const Options& options);
  void choose_mtu(const Options& options);
};

}  // namespace hcasim::runner::perf
