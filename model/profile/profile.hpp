#pragma once

#include <string>

#include "firmware_if/formats/family.hpp"
#include "model/profile/congestion_profile.hpp"
#include "model/profile/link_profile.hpp"

namespace hcasim {

/// Cycles of the core clock.
using Cycles = double;

// The table in runner/config/profile_keys.cpp says what each member means.

struct PcieProfile {
  uint32_t generation = 3;
  uint32_t lanes = 8;
  uint32_t max_payload = 256;
  uint32_t max_read_request = 512;
  uint32_t read_completion = 128;
  uint32_t outstanding_reads = 256;
  double doorbell_latency_ns = 0;
  double blueflame_line_ns = 0;
  double read_latency_ns = 0;
  double write_latency_ns = 0;
};

struct PipelineProfile {
  /// This and `atomic_locks` are powers of two.
  uint32_t units = 1;
  Cycles wqe_interval = 0;
  Cycles response_interval = 0;
  Cycles packet_interval = 0;
  Cycles send_latency = 0;
  Cycles receive_latency = 0;
  Cycles completion_latency = 0;
  Cycles atomic_latency = 0;
  uint32_t atomic_locks = 1;
  double datapath_bytes = 4096;
  uint32_t send_buffer_bytes = 32 << 10;
  uint32_t receive_buffer_bytes = 128 << 10;
  uint32_t coalesced_acks = 1;
  uint8_t min_ack_timeout = 0;
};

struct CacheProfile {
  uint32_t qp_contexts = 1024;
  uint32_t keys = 1024;
  uint32_t translations = 16384;
  double parallel_misses = 1;
};

/// The defaults are for profiles that say nothing of commands.
struct CommandProfile {
  double create_qp_us = 300;
  double modify_qp_us = 100;
  double create_queue_us = 200;
  double create_key_us = 30;
  double other_us = 20;
  double reset_us = 1000;
};

struct HostProfile {
  double post_ns = 0;
  double doorbell_ns = 0;
  double post_receive_ns = 0;
  double poll_ns = 0;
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
  bool grh_flag_on_connections = false;
  /// Report mistakes with queues that hardware lets pass.
  bool queue_checks = false;
  /// The size that the driver chooses, where a CQ cannot (mlx4: 32 or 64).
  uint8_t cqe_size = 64;
  /// Bytes that programs can allocate on the adapter.
  uint32_t device_memory = 0;
  Limits limits;
  PcieProfile pcie;
  LinkProfile link;
  CongestionProfile congestion;
  PipelineProfile pipeline;
  CacheProfile cache;
  CommandProfile commands;
  HostProfile host;

  /// What the core clock has counted after `time`.
  uint64_t cycles_in(Time time) const {
    return static_cast<uint64_t>(static_cast<double>(time) * (core_clock_mhz / 1e6));
  }
  Time time_of(Cycles cycles) const { return static_cast<Time>(cycles * 1e6 / core_clock_mhz); }
};

}  // namespace hcasim
