#pragma once

#include <string>

#include "firmware_if/family.hpp"
#include "model/sim/time.hpp"

namespace hcasim {

/// Cycles of the core clock.
using Cycles = double;

struct PcieProfile {
  uint32_t generation = 3;
  uint32_t lanes = 8;
  uint32_t max_payload = 256;
  uint32_t max_read_request = 512;
  /// From a processor's store to the adapter.
  double doorbell_latency_ns = 0;
  /// From a read request to its first data.
  double read_latency_ns = 0;
  /// From a write leaving the adapter until a processor can see it.
  double write_latency_ns = 0;
};

struct LinkProfile {
  /// Data rates after line encoding.
  double infiniband_gbps = 0;
  double ethernet_gbps = 0;
  /// From port to port, with both physical layers.
  double cable_latency_ns = 0;
  double switch_latency_ns = 0;

  double gbps(LinkType link) const {
    return link == LinkType::ethernet ? ethernet_gbps : infiniband_gbps;
  }
};

struct PipelineProfile {
  /// The send engine starts a WQE, and the receive engine a packet, this often at best.
  Cycles wqe_interval = 0;
  Cycles packet_interval = 0;
  /// Through each engine, and from a finished request to its CQE.
  Cycles send_latency = 0;
  Cycles receive_latency = 0;
  Cycles completion_latency = 0;
  /// How far the send engine works ahead of the wire.
  uint32_t send_buffer_bytes = 32768;
  /// Smaller values of a QP's `timeout` count as this.
  uint8_t min_ack_timeout = 0;
};

/// What software spends in the provider's calls.
struct HostProfile {
  /// For each request, before the doorbell; and for each call, after it.
  double post_ns = 0;
  double doorbell_ns = 0;
  double post_receive_ns = 0;
  double poll_ns = 0;
  /// From an interrupt until the thread that waits for it runs.
  double wake_ns = 0;
};

/// One model of adapter in its usual surroundings: the contents of a file in configs/adapters.
struct AdapterProfile {
  std::string name;
  const Family* family = nullptr;
  /// The PCI device id.
  uint16_t part_id = 0;
  FirmwareVersion firmware;
  double core_clock_mhz = 0;
  bool roce_v2 = false;
  /// The size that the driver chooses, where a CQ cannot (mlx4: 32 or 64).
  uint8_t cqe_size = 64;
  Limits limits;
  PcieProfile pcie;
  LinkProfile link;
  PipelineProfile pipeline;
  HostProfile host;

  Time time_of(Cycles cycles) const { return static_cast<Time>(cycles * 1e6 / core_clock_mhz); }
};

constexpr Time from_ns(double nanoseconds) { return static_cast<Time>(nanoseconds * kNanosecond); }

}  // namespace hcasim
