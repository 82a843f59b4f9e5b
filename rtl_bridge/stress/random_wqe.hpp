#pragma once

#include "firmware_if/formats/family.hpp"
#include "rtl_bridge/stress/dice.hpp"

namespace hcasim::rtl {

/// Random bytes that are mostly a sound WQE for such a queue, of at most `room` bytes, and now and
/// then just miss being one. It has whole lines of 64 bytes, whatever size it states.
std::vector<uint8_t> random_wqe(Dice& dice, const Family& family, WqeRules rules, uint32_t room);

}  // namespace hcasim::rtl
