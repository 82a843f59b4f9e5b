#pragma once

#include <array>

#include "model/profile/link_profile.hpp"
#include "model/wire/lanes.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// Puts packets in lanes, and chooses the lane that sends next. Strict lanes go first, the highest
/// before the others. The rest share what is left by weight, in start-time fair queueing.
class LaneScheduler {
 public:
  explicit LaneScheduler(const LinkProfile& profile);

  Lane lane_of(const Route& route) const;
  Lane lane_of(const Packet& packet) const;

  /// One of `ready`, which is not empty.
  Lane choose(LaneSet ready) const;
  void note_sent(Lane lane, uint32_t bytes);

 private:
  Lane priority_of(std::optional<uint16_t> vlan_tag, std::optional<uint8_t> traffic_class) const;
  /// A lane that was idle has saved nothing up.
  uint64_t start_of(Lane lane) const { return std::max(finishes_[lane], last_start_); }

  Trust trust_;
  LaneSet strict_ = 0;
  /// In virtual time, which is bytes over weight.
  std::array<uint32_t, kLaneCount> byte_costs_{};
  std::array<uint64_t, kLaneCount> finishes_{};
  uint64_t last_start_ = 0;
};

}  // namespace hcasim
