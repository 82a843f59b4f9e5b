#pragma once

#include "firmware_if/fabric_port.hpp"

namespace hcasim {

/// Of one port of a switch, over all lanes.
struct SwitchCounts {
  FabricPort port;
  uint64_t tx_packets = 0;
  /// With all that a packet takes of the wire.
  uint64_t tx_bytes = 0;
  uint64_t ecn_marked = 0;
  uint64_t rx_discards = 0;
  uint64_t tx_pause = 0;
  uint64_t rx_pause = 0;
  uint64_t tx_wait_ns = 0;
  uint64_t queue_bytes = 0;
  /// In any one lane.
  uint64_t max_queue_bytes = 0;
};

}  // namespace hcasim
