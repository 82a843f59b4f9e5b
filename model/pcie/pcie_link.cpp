#include "model/pcie/pcie_link.hpp"

namespace hcasim {
namespace {

/// After line encoding.
double lane_gbps(uint32_t generation) {
  if (generation <= 2) return 2.5 * generation * 8 / 10;
  return (1U << generation) * 128.0 / 130;
}

/// Symbol times between acknowledgements: the PCIe specification's formula for the ACK latency
/// limit. For 256-byte payloads from generation 3 on it gives pcie-model's 203 (x8) and 168 (x16).
double acknowledgement_interval(const PcieProfile& slot) {
  const bool small = slot.max_payload <= 256;
  double factor = small ? 1.4 : 1.0;
  if (slot.lanes == 8) factor = small ? 2.5 : 1.0;
  if (slot.lanes == 16) factor = small ? 3.0 : 2.0;
  constexpr std::array kInternalDelay{19, 70, 115};
  const auto transfer = static_cast<int>((slot.max_payload + 28) * factor / slot.lanes);
  return transfer + kInternalDelay[std::min(slot.generation, 3U) - 1];
}

/// pcie-model's rule: in each interval an acknowledgement and a credit update take 8 symbols each,
/// and clock compensation takes 4 in 1,538.
double tlp_gbps(const PcieProfile& slot) {
  const double share = 1 - 2 * 8 / acknowledgement_interval(slot) - 4.0 / 1538;
  return lane_gbps(slot.generation) * slot.lanes * share;
}

/// From generation 3 on, a TLP's framing is 2 bytes longer (Kalia et al., ATC 2016).
uint32_t with_framing(const PcieProfile& slot, uint32_t bytes) {
  return slot.generation >= 3 ? bytes + 2 : bytes;
}

}  // namespace

PcieLink::PcieLink(const Scheduler& scheduler, const PcieProfile& profile)
    : scheduler_(scheduler),
      rate_(tlp_gbps(profile)),
      request_overhead_(with_framing(profile, 24)),
      completion_overhead_(with_framing(profile, 20)),
      log_max_payload_(std::countr_zero(profile.max_payload)),
      log_max_read_(std::countr_zero(profile.max_read_request)),
      log_completion_(std::countr_zero(
          std::min({profile.read_completion, profile.max_payload, profile.max_read_request}))),
      doorbell_latency_(from_ns(profile.doorbell_latency_ns)),
      line_latency_(from_ns(profile.blueflame_line_ns)),
      read_latency_(from_ns(profile.read_latency_ns)),
      write_latency_(from_ns(profile.write_latency_ns)),
      tag_interval_(read_latency_ / profile.outstanding_reads) {}

}  // namespace hcasim
