#pragma once

#include "model/wire/packet.hpp"
#include "rtl_bridge/stress/dice.hpp"

namespace hcasim::rtl {

/// A copy of a request with a wrong address or header field but the right ICRC, or with one bit
/// flipped. A responder must ignore it, unless the bit is one that may change on the way.
PacketPtr stray_copy(Dice& dice, const Packet& request);

}  // namespace hcasim::rtl
