#pragma once

#include "model/profile/link_profile.hpp"
#include "model/wire/lanes.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// The priorities that have PFC.
inline LaneSet lossless_lanes(const LinkProfile& profile) {
  LaneSet lanes = profile.pfc ? kAllLanes : 0;
  for (const Lane lane : profile.lossy_priorities) lanes &= ~only(lane);
  return lanes;
}

/// Why an Ethernet port had no room for a packet in this lane.
inline Reason overflow_reason(const LinkProfile& profile, Lane lane, const Packet& packet) {
  return {Cause::buffer_overflow,
          {raw(packet.transport.psn), contains(lossless_lanes(profile), lane)}};
}

}  // namespace hcasim
