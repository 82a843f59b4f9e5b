#include "model/fabric/stalls.hpp"

#include <algorithm>
#include <set>

namespace hcasim {
namespace {

using PortChain = std::vector<const SwitchPort*>;

/// Null for a host.
const SwitchPort* far_port(const SwitchPort& port) {
  return dynamic_cast<const SwitchPort*>(port.socket.far_end());
}

Reason reason_for(Cause cause, Lane lane, std::vector<FabricPort> first, const PortChain& ports) {
  for (const SwitchPort* port : ports) first.push_back(port->id());
  return stall_reason(cause, lane, first);
}

/// Extends `chain` through stalled ports, until it leads back to its first.
bool close_circle(PortChain& chain, Lane lane, std::set<const SwitchPort*>& visited) {
  const SwitchPort* input = far_port(*chain.back());
  if (input == nullptr) return false;
  for (const SwitchPort& next : input->owner().ports()) {
    if (!next.is_stalled(lane) || !next.holds_up(*input, lane)) continue;
    if (&next == chain.front()) return true;
    if (!visited.insert(&next).second) continue;
    chain.push_back(&next);
    if (close_circle(chain, lane, visited)) return true;
    chain.pop_back();
  }
  return false;
}

}  // namespace

Reason describe_pause_storm(const SwitchPort& output, Lane lane, uint16_t host) {
  PortChain stopped{&output};
  std::set<const SwitchPort*> known{&output};
  for (size_t i = 0; i < stopped.size(); ++i) {
    for (const SwitchPort& input : stopped[i]->owner().ports()) {
      const SwitchPort* behind = far_port(input);
      if (behind != nullptr && behind->is_stopped(lane) && stopped[i]->holds_up(input, lane) &&
          known.insert(behind).second) {
        stopped.push_back(behind);
      }
    }
  }
  return reason_for(Cause::pause_storm, lane, {{FabricPort::Tier::host, host}}, stopped);
}

std::optional<Reason> find_deadlock(const SwitchPort& output, Lane lane) {
  PortChain circle{&output};
  std::set<const SwitchPort*> visited;
  if (!close_circle(circle, lane, visited)) return std::nullopt;
  std::ranges::rotate(circle, std::ranges::min_element(circle, {}, &SwitchPort::id));
  return reason_for(Cause::fabric_deadlock, lane, {}, circle);
}

}  // namespace hcasim
