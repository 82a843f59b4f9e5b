#include "model/link/lane_scheduler.hpp"

#include "model/link/traffic_class.hpp"

namespace hcasim {
namespace {

constexpr uint32_t kCostAtWeightOne = 1U << 16;
/// Linux's default table gives each priority eight DSCPs.
constexpr uint32_t kPriorityInTrafficClass = 5;

}  // namespace

LaneScheduler::LaneScheduler(const LinkProfile& profile)
    : trust_(profile.trust.value_or(Trust::both)) {
  for (const Lane lane : profile.strict_priorities) strict_ |= only(lane);
  for (Lane lane = 0; lane < kLaneCount; ++lane) {
    const uint32_t weight = lane < profile.weights.size() ? profile.weights[lane] : 1;
    byte_costs_[lane] = kCostAtWeightOne / std::max(weight, 1U);
  }
}

Lane LaneScheduler::lane_of(const Route& route) const {
  if (route.link == LinkType::infiniband) return route.sl % kLaneCount;
  return priority_of(route.vlan_tag,
                     route.over_ip() ? std::optional(route.traffic_class) : std::nullopt);
}

Lane LaneScheduler::lane_of(const Packet& packet) const {
  if (!packet.is_frame()) return lane_of(packet.route);
  return priority_of(packet.route.vlan_tag, traffic_class_of(packet));
}

Lane LaneScheduler::priority_of(std::optional<uint16_t> vlan_tag,
                                std::optional<uint8_t> traffic_class) const {
  const bool by_dscp = trust_ == Trust::dscp || (trust_ == Trust::both && !vlan_tag);
  if (traffic_class && by_dscp) return *traffic_class >> kPriorityInTrafficClass;
  return vlan_tag.value_or(0) >> kVlanPriorityShift;
}

Lane LaneScheduler::choose(LaneSet ready) const {
  if (const LaneSet strict = ready & strict_) return std::bit_width(strict) - 1;
  Lane first = lowest(ready);
  for_each_lane(ready, [&](Lane lane) {
    if (start_of(lane) <= start_of(first)) first = lane;
  });
  return first;
}

void LaneScheduler::note_sent(Lane lane, uint32_t bytes) {
  if (contains(strict_, lane)) return;
  last_start_ = start_of(lane);
  finishes_[lane] = last_start_ + uint64_t{bytes} * byte_costs_[lane];
}

}  // namespace hcasim
