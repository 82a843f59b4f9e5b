#include "runner/faults/packet_faults.hpp"

#include <algorithm>
#include <utility>

#include "model/sim/reporter.hpp"
#include "model/wire/drops.hpp"

namespace hcasim::runner {

void PacketFaults::add(FaultTally& tally, std::optional<NodeId> host, Time start) {
  const FaultSpec& spec = tally.spec;
  if (spec.is_void()) return;
  if (!saw_packets_ && !std::exchange(watching_, true))
    events_.subscribe(*this, kEventKinds<PacketEvent>);
  watches_[{host, spec.direction}][spec.packets].add(tally, injected_++, start);
}

void PacketFaults::on_event(const Event& event) {
  const auto& passing = std::get<PacketEvent>(event.data);
  if (!passing.outbound) return;
  // A packet to the port itself takes no time on the wire.
  (passing.duration == 0 ? looped_back_ : sent_out_) = true;
  if (sent_out_) stop_watching();
}

void PacketFaults::update_tallies() {
  for (auto& [way, watches] : watches_) {
    for (auto& [types, watch] : watches) watch.update_tallies();
  }
}

void PacketFaults::clear() {
  update_tallies();
  watches_.clear();
  stop_watching();
}

void PacketFaults::stop_watching() {
  if (std::exchange(watching_, false)) events_.unsubscribe(*this);
}

size_t PacketFaults::prune(Time now) {
  size_t in_force = 0;
  for (auto& [way, watches] : watches_) {
    for (auto& [types, watch] : watches) in_force += watch.prune(now);
  }
  return in_force;
}

void PacketFaults::gather(const Way& way, const Packet& packet, Time now) {
  const auto found = watches_.find(way);
  if (found == watches_.end()) return;
  for (auto& [types, watch] : found->second)
    watch.pass(now, types == 0 || (types >> raw(packet.transport.type) & 1) != 0, due_);
}

bool PacketFaults::try_to_hit(FaultRule& rule) {
  if (const std::optional<double> share = rule.tally.spec.share) {
    ++rule.tally.draws;
    if (draw() >= *share) return false;
  }
  rule.use_a_hit();
  return true;
}

PacketFaults::Fate PacketFaults::fate_of(const Packet& packet, Passage passage, Time now) {
  using enum FaultSpec::Direction;
  saw_packets_ = true;
  stop_watching();
  due_.clear();
  gather({passage.host, passage.direction}, packet, now);
  gather({std::nullopt, passage.direction}, packet, now);
  if (passage.ends_at_block)
    gather({std::nullopt, passage.direction == in ? out : in}, packet, now);
  std::ranges::sort(due_, {}, &FaultRule::serial);

  Fate fate;
  hitters_.clear();
  for (FaultRule* rule : due_) {
    if (!try_to_hit(*rule)) continue;
    const FaultSpec& spec = hitters_.emplace_back(&rule->tally)->spec;
    fate.dropped |= spec.kind == FaultSpec::Kind::drop;
    fate.delay += spec.by;
    if (spec.jitter != 0) fate.delay += static_cast<Time>(draw() * spec.jitter);
  }
  bool taken = false;
  for (FaultTally* tally : hitters_) {
    const auto has_effect = [&, kind = tally->spec.kind] {
      using enum FaultSpec::Kind;
      if (fate.dropped) return kind == drop && !std::exchange(taken, true);
      if (kind == duplicate) return !std::exchange(fate.duplicated, true);
      return kind != corrupt || (!packet.corrupt && !std::exchange(fate.corrupted, true));
    };
    if (has_effect()) {
      ++tally->hits;
      continue;
    }
    ++tally->overruled;
    --tally->chances;
    if (tally->spec.share) --tally->draws;
  }
  if (fate.dropped) {
    const Reason reason{Cause::injected_drop, {raw(packet.transport.psn)}};
    events_.emit(now, kFabricNode,
                 ReasonEvent{ReasonEvent::Effect::drop,
                             packet.transport.destination,
                             0,
                             reason,
                             {},
                             origin_of(packet)});
  }
  return fate;
}

}  // namespace hcasim::runner
