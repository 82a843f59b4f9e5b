#include "model/port/port.hpp"
#include "model/wire/drops.hpp"

namespace hcasim {

[[gnu::always_inline]] inline void Port::plan_one_lane() {
  if (refused_) return;
  if (!buffer_[0].urgent.empty()) {
    timer_.set(wire_free_);
  } else if (!buffer_[0].packets.empty()) {
    const SendBuffer::Queued& next = buffer_[0].packets.front();
    timer_.set(std::max(wire_free_, next.ready));
    timer_.will_need({&next, next.packet.get(), peer_, arbiter.next(0)});
  }
}

Port::Ticket Port::send(PacketPtr packet, Time ready, Arbiter::Sender* sender) {
  if (flow_) return send_in_lane(packet, ready, sender);
  const Ticket ticket = buffer_.add(0, 0, std::move(packet), ready, sender);
  if (buffer_[0].packets.size() == 1) plan();
  return ticket;
}

Port::Ticket Port::send_in_lane(PacketPtr& packet, Time ready, Arbiter::Sender* sender) {
  const Lane lane = classify(*packet);
  const Lane queue = sender != nullptr ? buffer_.queue_for(*sender, lane) : lane;
  used_ |= only(queue);
  const Ticket ticket = buffer_.add(queue, lane, std::move(packet), ready, sender);
  if (buffer_[queue].packets.size() == 1) plan_lanes();
  return ticket;
}

Lane Port::classify(Packet& packet) {
  Route& route = packet.route;
  if (profile_.link.ecn && route.over_ip() && packet.transport.type != PacketType::cnp) {
    // Slowing a responder's acknowledgements down would relieve nothing.
    const bool reacts =
        profile_.congestion.enabled() && packet.transport.type != PacketType::acknowledge;
    route.set_ecn(reacts ? Ecn::capable : Ecn::not_capable);
  }
  return route.virtual_lane = flow_->lanes.lane_of(packet);
}

Port::Ticket Port::discard(const Arbiter::Sender& sender, std::optional<Psn> end) {
  const SendBuffer::Discarded discarded = buffer_.discard(sender, end);
  if (discarded.any) {
    plan();
    room_freed_.set(scheduler_.now());
  }
  return discarded.last_kept;
}

void Port::send_urgent(PacketPtr packet, Time ready) {
  if (ready <= scheduler_.now() && held_urgent_.empty()) return release_urgent(packet);
  held_urgent_.add(ready) = std::move(packet);
}

void Port::release_urgent(PacketPtr& slot) {
  PacketPtr packet = std::move(slot);
  Lane lane = 0;
  if (flow_) {
    lane = classify(*packet);
    used_ |= only(lane);
  } else if (buffer_[0].urgent.empty() && !refused_ && wire_free_ <= scheduler_.now() &&
             launch(packet, packet->wire_bytes(), 0, 0)) {
    return;
  }
  buffer_[lane].urgent.push(std::move(packet));
  plan();
}

void Port::resume() {
  if (std::exchange(refused_, false)) {
    waited_ += scheduler_.now() - refused_since_;
    if (!flow_) reporter_.emit(PauseEvent{id(), 0, false});
  }
  plan();
}

void Port::note_refusal() {
  refused_ = true;
  refused_since_ = scheduler_.now();
  if (flow_) return;
  ++counts.of(Count::pause_received);
  reporter_.emit(PauseEvent{id(), 0, true});
}

void Port::stalled(Lane lane) {
  if (!far_host) return;
  const Reason reason = stall_reason(Cause::pause_storm, lane, std::array{*far_host, id()});
  reporter_.emit(ReasonEvent{ReasonEvent::Effect::warning, Qpn{}, 0, reason});
}

Time Port::next_departure(Lane queue) {
  const SendBuffer::Queue& waiting = buffer_[queue];
  const Time ready = waiting.ready_at();
  if (ready == kNever) return kNever;
  const Lane lane = waiting.urgent.empty() ? waiting.packets.front().lane : queue;
  return contains(flow_->stopped(), lane) ? kNever : ready;
}

void Port::plan() { flow_ ? plan_lanes() : plan_one_lane(); }

void Port::plan_lanes() {
  if (refused_) return;
  Time due = flow_->has_frame() ? 0 : kNever;
  for_each_lane(used_, [&](Lane queue) { due = std::min(due, next_departure(queue)); });
  if (due != kNever) timer_.set(std::max(wire_free_, due));
  timer_.will_need({flow_.get(), peer_});
}

void Port::transmit() {
  const Time now = scheduler_.now();
  if (refused_ || wire_free_ > now) return plan();
  if (flow_) return transmit_lanes();
  buffer_[0].ready_at() <= now ? transmit_from(0) : plan();
}

void Port::transmit_lanes() {
  const Time now = scheduler_.now();
  if (flow_->has_frame()) {
    const std::optional<Time> end = flow_->send_frame(*peer_);
    if (!end) return note_refusal();
    wire_free_ = *end;
    return plan();
  }
  LaneSet ready = 0;
  for_each_lane(used_, [&](Lane queue) {
    if (next_departure(queue) <= now) ready |= only(queue);
  });
  ready != 0 ? transmit_from(flow_->lanes.choose(ready)) : plan();
}

[[gnu::always_inline]] inline void Port::transmit_from(Lane queue) {
  auto& [packets, urgent] = buffer_[queue];
  if (!urgent.empty()) {
    if (launch(urgent.front(), urgent.front()->wire_bytes(), queue, queue)) urgent.pop();
    return plan();
  }
  SendBuffer::Queued& next = packets.front();
  const Psn psn = next.packet->transport.psn;
  if (!launch(next.packet, next.wire_bytes, queue, next.lane)) return;
  Arbiter::Sender* const told = next.reported ? next.sender : nullptr;
  arbiter.free_room(queue, next.wire_bytes);
  packets.pop();
  flow_ ? plan_lanes() : plan_one_lane();
  if (told != nullptr) told->packet_left(psn);
  arbiter.serve();
}

bool Port::launch(PacketPtr& packet, uint32_t wire_bytes, Lane queue, Lane lane) {
  const Time now = scheduler_.now();
  if (!carries(*packet)) [[unlikely]] {
    report_drop(reporter_, *packet, {Cause::link_down, {raw(packet->transport.psn)}});
    ++counts.of(Count::send_discard);
    packet.reset();
    return true;
  }
  // The packet is gone once the peer has it, and the peer may refuse it; who needs it gets a copy.
  const bool own = addresses.is_own(packet->route.destination);
  const bool multicast = packet->route.multicast();
  const bool echoed = packet->is_frame() ? !own && steering.in_use() : multicast;
  // A packet to the port itself turns round before the wire.
  const Time duration = own ? 0 : cable_.rate.time_for(wire_bytes);
  PacketPtr copy = echoed || reporter_.wants<PacketEvent>() ? clone(*packet) : nullptr;
  if (own) {
    loop_back(std::move(packet), now);
  } else if (peer_->offer(packet, {now + cable_.latency, now + cable_.latency + duration})) {
    sent_bytes_ += wire_bytes;
    ++counts.of(multicast ? Count::sent_multicast : Count::sent_unicast);
    if (flow_) flow_->note_sent(queue, lane, wire_bytes);
  } else {
    note_refusal();
    return false;
  }
  wire_free_ = now + duration;
  reporter_.emit(PacketEvent{true, copy.get(), duration});
  if (echoed) loop_back(std::move(copy), wire_free_);
  return true;
}

}  // namespace hcasim
