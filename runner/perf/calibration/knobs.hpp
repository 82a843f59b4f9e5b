#pragma once

#include "runner/perf/calibration/fit.hpp"

namespace hcasim::runner::perf {

/// Perftest shows only sums of latencies, so one key stands for each sum that it can tell apart.
/// The first `kHostKnobs` depend on the machines and their cabling, and the others on the adapter.
// clang-format off
inline constexpr auto kKnobs = std::to_array<Knob>({
    {"pcie.doorbell_latency_ns", [](AdapterProfile& p) -> double& { return p.pcie.doorbell_latency_ns; }, 200, 100},
    {"pcie.blueflame_line_ns", [](AdapterProfile& p) -> double& { return p.pcie.blueflame_line_ns; }, 30, 30},
    {"pcie.read_latency_ns", [](AdapterProfile& p) -> double& { return p.pcie.read_latency_ns; }, 350, 100},
    {"link.cable_latency_ns", [](AdapterProfile& p) -> double& { return p.link.cable_latency_ns; }, 80, 60},
    {"host.doorbell_ns", [](AdapterProfile& p) -> double& { return p.host.doorbell_ns; }, 100, 80},
    {"host.poll_ns", [](AdapterProfile& p) -> double& { return p.host.poll_ns; }, 30, 20},
    {"link.ethernet_latency_ns", [](AdapterProfile& p) -> double& { return p.link.ethernet_latency_ns; }, 150, 100},
    {"pipeline.atomic_latency", [](AdapterProfile& p) -> double& { return p.pipeline.atomic_latency; }, 15, 15},
    {"pipeline.datapath_bytes", [](AdapterProfile& p) -> double& { return p.pipeline.datapath_bytes; }, 0, 0.05, true},
});
// clang-format on
inline constexpr size_t kHostKnobs = 6;

}  // namespace hcasim::runner::perf
