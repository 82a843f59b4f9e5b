#pragma once

#include <bit>

#include "model/profile.hpp"
#include "model/sim/scheduler.hpp"

namespace hcasim {

/// The time that transfers take on the PCIe link: a latency, and their TLPs' share of each
/// direction. Bandwidth is booked when a transfer is asked for, even if it is to start later, so
/// that a booking never leaves a gap that others could have used.
class PcieLink {
 public:
  PcieLink(const Scheduler& scheduler, const PcieProfile& profile)
      : scheduler_(scheduler),
        rate_(lane_gbps(profile.generation) * profile.lanes * kLinkLayerShare),
        log_max_payload_(std::countr_zero(profile.max_payload)),
        log_max_read_(std::countr_zero(profile.max_read_request)),
        doorbell_latency_(from_ns(profile.doorbell_latency_ns)),
        read_latency_(from_ns(profile.read_latency_ns)),
        write_latency_(from_ns(profile.write_latency_ns)) {}

  /// When a processor's store, made at `start`, reaches the adapter.
  Time store(Time start, uint32_t bytes) {
    const uint32_t tlps = divide_up(bytes, kWriteCombiningSize);
    return cross(to_adapter_, start, bytes + tlps * kRequestOverhead) + doorbell_latency_;
  }

  /// When the data of a read that is asked for at `start` is in the adapter.
  Time read(Time start, uint32_t bytes) {
    cross(to_host_, start, pieces(bytes, log_max_read_) * kRequestOverhead);
    return cross(to_adapter_, start,
                 bytes + pieces(bytes, log_max_payload_) * kCompletionOverhead) +
           read_latency_;
  }

  /// When a write that leaves the adapter at `start` is visible. Writes do not overtake each other.
  Time write(Time start, uint32_t bytes) {
    const Time sent =
        cross(to_host_, start, bytes + pieces(bytes, log_max_payload_) * kRequestOverhead);
    last_write_lands_ = std::max(last_write_lands_, sent + write_latency_);
    return last_write_lands_;
  }

 private:
  static constexpr uint32_t kRequestOverhead = 24;
  static constexpr uint32_t kCompletionOverhead = 20;
  /// What acknowledgements, flow control and clock compensation leave for TLPs.
  static constexpr double kLinkLayerShare = 0.92;

  static double lane_gbps(uint32_t generation) {
    if (generation <= 2) return 2.5 * generation * 8 / 10;
    return (1U << generation) * 128.0 / 130;
  }
  static uint32_t pieces(uint32_t bytes, uint32_t log_size) {
    return (bytes + (1U << log_size) - 1) >> log_size;
  }
  Time cross(Stage& direction, Time start, uint32_t bytes) {
    const Time duration = rate_.time_for(bytes);
    return std::max(start, direction.book(scheduler_.now(), duration)) + duration;
  }

  const Scheduler& scheduler_;
  Rate rate_;
  uint32_t log_max_payload_;
  uint32_t log_max_read_;
  Time doorbell_latency_;
  Time read_latency_;
  Time write_latency_;
  Stage to_adapter_;
  Stage to_host_;
  Time last_write_lands_ = 0;
};

}  // namespace hcasim
