#include "model/fabric/switch.hpp"

#include <fmt/core.h>

#include "model/fabric/stalls.hpp"
#include "model/wire/drops.hpp"

namespace hcasim {

Switch::Switch(const sc_core::sc_module_name& name, FabricRules& rules, Position position)
    : sc_module(name),
      rules_(rules),
      position_(position),
      routing_(routings().named(rules.profile.routing)()) {}

SwitchPort& Switch::add_port(bool flood, const Cable& cable) {
  const FabricPort id{position_.tier, position_.index, static_cast<uint16_t>(ports_.size() + 1)};
  Crossbar& crossbar = *this;
  // Makes this module the parent of the sockets.
  simcontext()->hierarchy_push(this);
  SwitchPort& port = ports_.emplace_back(crossbar, rules_, id, cable);
  simcontext()->hierarchy_pop();
  if (flood) flooded_.push_back(&port);
  return port;
}

LinkSocket& Switch::add_downlink(Hosts hosts, bool flood, const Cable& cable) {
  if (downlinks_.empty()) first_downlink_ = hosts;
  return downlinks_.emplace_back(&add_port(flood, cable))->socket;
}

LinkSocket& Switch::add_uplink(bool flood, const Cable& cable) {
  return uplinks_.emplace_back(&add_port(flood, cable))->socket;
}

void Switch::forward(SwitchPort& input, PacketPtr packet, Arrival arrival) {
  if (agent_ || packet->route.destination == kPermissiveLid) [[unlikely]] {
    if (forward_as_managed(input, packet, arrival)) return;
  }
  const auto host = rules_.host_of.find(packet->route.destination);
  if (host != rules_.host_of.end()) [[likely]] {
    // For a host before the first, this wraps around.
    const uint32_t down = (host->second - first_downlink_.first) / first_downlink_.count;
    SwitchPort* output =
        down < downlinks_.size() ? downlinks_[down] : uplink_for(*packet, host->second);
    return output->enqueue(input, std::move(packet), arrival);
  }
  // A raw QP may use any address, and a frame for an unknown one goes everywhere.
  if (!packet->route.multicast() && !packet->is_frame()) {
    return report_drop(rules_.reporter, *packet, {Cause::no_route, {packet->route.destination}});
  }
  for (SwitchPort* output : flooded_) {
    if (output != &input) output->enqueue(input, clone(*packet), arrival);
  }
}

SwitchPort* Switch::uplink_for(const Packet& packet, uint32_t host) {
  const uint32_t chosen = routing_->uplink_for(*this, packet, host);
  if (chosen < uplinks_.size()) return uplinks_[chosen];
  throw std::out_of_range(fmt::format("routing '{}' chose uplink {} of {}, which has {}",
                                      rules_.profile.routing, chosen, basename(), uplinks_.size()));
}

bool Switch::forward_as_managed(SwitchPort& input, PacketPtr& packet, Arrival arrival) {
  constexpr size_t kMostManagedPorts = 254;
  if (packet->route.link != LinkType::infiniband || ports_.size() > kMostManagedPorts) return false;
  if (!agent_)
    agent_ = std::make_unique<SwitchAgent>(
        position_.number, std::string("hcasim ") + basename(), ports_.size(),
        PortInfo(rules_.profile.infiniband_gbps, rules_.profile.infiniband_mtu));
  const auto entry =
      std::ranges::find(ports_, &input, [](const SwitchPort& port) { return &port; });
  const std::optional<uint8_t> output = agent_->route(*packet, entry - ports_.begin() + 1);
  if (!output) return false;
  if (*output == 0) {
    report_drop(rules_.reporter, *packet, {Cause::no_route, {packet->route.destination}});
  } else {
    ports_[*output - 1].enqueue(input, std::move(packet), arrival);
  }
  return true;
}

void Switch::stalled(const SwitchPort& output, Lane lane) {
  const auto down = std::ranges::find(downlinks_, &output);
  const bool leads_to_host = position_.tier == FabricPort::Tier::leaf && down != downlinks_.end();
  const std::optional<Reason> reason =
      leads_to_host
          ? describe_pause_storm(output, lane, first_downlink_.first + (down - downlinks_.begin()))
          : find_deadlock(output, lane);
  if (reason) rules_.reporter.emit(ReasonEvent{ReasonEvent::Effect::warning, Qpn{}, 0, *reason});
}

}  // namespace hcasim
