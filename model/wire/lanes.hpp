#pragma once

#include <bit>
#include <cstdint>

namespace hcasim {

/// A priority on Ethernet, a virtual lane on InfiniBand.
using Lane = uint8_t;
inline constexpr Lane kLaneCount = 8;

/// A bit for each lane.
using LaneSet = uint8_t;
inline constexpr LaneSet kAllLanes = 0xff;

constexpr LaneSet only(Lane lane) { return 1U << lane; }
constexpr bool contains(LaneSet lanes, Lane lane) { return (lanes >> lane & 1) != 0; }
constexpr Lane lowest(LaneSet lanes) { return std::countr_zero(lanes); }

template <class Visit>
constexpr void for_each_lane(LaneSet lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(lowest(lanes));
}

}  // namespace hcasim
