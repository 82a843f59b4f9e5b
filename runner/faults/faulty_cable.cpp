#include "runner/faults/faulty_cable.hpp"

#include <utility>

#include "model/sim/reporter.hpp"
#include "model/wire/drops.hpp"
#include "model/wire/link_frames.hpp"

namespace hcasim::runner {

using Direction = FaultSpec::Direction;

void PacketFaults::add(FaultTally& tally, std::optional<NodeId> host, Time start) {
  const FaultSpec& spec = tally.spec;
  if (spec.is_void()) return;
  if (!saw_packets_ && !std::exchange(watching_, true))
    events_.subscribe(*this, kEventKinds<PacketEvent>);
  const bool just_one = spec.nth && !spec.share;
  rules_.push_back({&tally, host, start, spec.count.value_or(just_one ? 1 : type::kAny)});
}

void PacketFaults::on_event(const Event& event) {
  const auto& passing = std::get<PacketEvent>(event.data);
  if (!passing.outbound) return;
  // A packet to the port itself takes no time on the wire.
  (passing.duration == 0 ? looped_back_ : sent_out_) = true;
  if (sent_out_) stop_watching();
}

void PacketFaults::clear() {
  rules_.clear();
  stop_watching();
}

void PacketFaults::stop_watching() {
  if (std::exchange(watching_, false)) events_.unsubscribe(*this);
}

size_t PacketFaults::prune(Time now) {
  std::erase_if(rules_,
                [now](const Rule& rule) { return rule.hits_left == 0 || rule.has_ended(now); });
  return rules_.size();
}

bool PacketFaults::Rule::covers(Passage passage) const {
  if (!host && passage.ends_at_block) return true;
  return tally->spec.direction == passage.direction && host.value_or(passage.host) == passage.host;
}

bool PacketFaults::try_to_hit(Rule& rule, const Packet& packet, Time now) {
  FaultTally& tally = *rule.tally;
  const FaultSpec& spec = tally.spec;
  ++tally.in_cable;
  if (now < rule.start || rule.has_ended(now) || rule.hits_left == 0) return false;
  ++tally.in_time;
  if (spec.packets != 0 && (spec.packets >> raw(packet.transport.type) & 1) == 0) return false;
  ++tally.chances;
  if (++rule.seen < spec.nth.value_or(1)) return false;
  if (spec.share) {
    ++tally.draws;
    if (draw() >= *spec.share) return false;
  }
  --rule.hits_left;
  return true;
}

PacketFaults::Fate PacketFaults::fate_of(const Packet& packet, Passage passage, Time now) {
  saw_packets_ = true;
  stop_watching();
  Fate fate;
  hitters_.clear();
  for (Rule& rule : rules_) {
    if (!rule.covers(passage) || !try_to_hit(rule, packet, now)) continue;
    const FaultSpec& spec = hitters_.emplace_back(rule.tally)->spec;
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

CableTap::Ends FaultyCable::splice(Scheduler& scheduler, LinkEnd& adapter, LinkEnd& fabric) {
  return {&outbound_.emplace(*this, Direction::out, scheduler, adapter, fabric),
          &inbound_.emplace(*this, Direction::in, scheduler, fabric, adapter)};
}

void FaultyCable::unplug() {
  outbound_.reset();
  inbound_.reset();
}

FaultyCable::Lane::Lane(FaultyCable& cable, Direction direction, Scheduler& scheduler,
                        LinkEnd& from, LinkEnd& to)
    : cable_(cable),
      direction_(direction),
      scheduler_(scheduler),
      from_(from),
      to_(to),
      timer_(scheduler, Callback<>::to<&Lane::release_delayed>(this)) {}

bool FaultyCable::Lane::offer(PacketPtr& packet, Arrival arrival) {
  if (blocked_) {
    owes_resume_ = true;
    return false;
  }
  if (!exposes(*packet) || (!packet->from_block && cable_.faults_.wave_through())) {
    blocked_ = owes_resume_ = !to_.offer(packet, arrival);
    return !blocked_;
  }
  PacketPtr taken = std::move(packet);
  taken->from_block = false;
  const auto fate = cable_.faults_.fate_of(
      *taken, {cable_.host_, direction_, cable_.stretch_.ends_at_block}, scheduler_.elapsed());
  if (fate.dropped) return true;
  taken->corrupt |= fate.corrupted;
  PacketPtr copy = fate.duplicated ? clone(*taken) : nullptr;
  send({std::move(taken), arrival}, fate.delay);
  if (copy) send({std::move(copy), arrival}, fate.delay);
  drain();
  return true;
}

void FaultyCable::Lane::resume() {
  Lane& opposite = direction_ == Direction::out ? *cable_.inbound_ : *cable_.outbound_;
  opposite.blocked_ = false;
  opposite.drain();
}

bool FaultyCable::Lane::exposes(const Packet& packet) const {
  if (is_link_frame(packet)) return false;
  const Stretch& stretch = cable_.stretch_;
  return packet.from_block || (direction_ == Direction::out ? stretch.outbound : stretch.inbound);
}

void FaultyCable::Lane::send(Passing passing, Time delay) {
  if (delay == 0) return ready_.push_back(std::move(passing));
  passing.arrival.head += delay;
  passing.arrival.tail += delay;
  delayed_.emplace(scheduler_.now() + delay, std::move(passing));
  timer_.set(delayed_.begin()->first);
}

void FaultyCable::Lane::release_delayed() {
  ready_.push_back(std::move(delayed_.begin()->second));
  delayed_.erase(delayed_.begin());
  if (!delayed_.empty()) timer_.set(delayed_.begin()->first);
  drain();
}

void FaultyCable::Lane::drain() {
  while (!blocked_ && !ready_.empty()) {
    auto& [packet, arrival] = ready_.front();
    const Time late = scheduler_.now() - std::min(arrival.head, scheduler_.now());
    blocked_ = !to_.offer(packet, {arrival.head + late, arrival.tail + late});
    if (!blocked_) ready_.pop_front();
  }
  if (!blocked_ && std::exchange(owes_resume_, false)) from_.resume();
}

}  // namespace hcasim::runner
