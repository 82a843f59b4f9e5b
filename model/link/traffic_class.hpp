#pragma once

#include "model/wire/packet.hpp"

// The DSCP and the ECN bits, alike in a RoCE v2 packet and in a raw frame that carries IP.
namespace hcasim {

/// Nothing without an IP header.
std::optional<uint8_t> traffic_class_of(const Packet& packet);
/// Its sender takes part in ECN, and no switch has marked it yet.
bool can_be_marked(const Packet& packet);
/// Only for a packet that can be marked.
void mark_congestion(Packet& packet);

}  // namespace hcasim
