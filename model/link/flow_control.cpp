#include "model/link/flow_control.hpp"

#include "model/sim/prefetch.hpp"
#include "model/wire/link_frames.hpp"

namespace hcasim {

std::unique_ptr<FlowControl> FlowControl::make(LinkType link, const Wiring& wiring) {
  if (!wiring.profile.has_lanes()) return nullptr;
  return link == LinkType::ethernet ? make_pause_frames(wiring) : make_credits(wiring);
}

FlowControl::FlowControl(const Wiring& wiring)
    : lanes(wiring.profile),
      wiring_(wiring),
      incoming_(wiring.scheduler, Callback<Incoming&>::to<&FlowControl::deliver>(this)),
      watchdog_(wiring.scheduler, Callback<>::to<&FlowControl::watch>(this), Timer::Kind::timeout) {
}

void FlowControl::receive(PacketPtr packet, Arrival arrival) {
  const Time due = (is_link_frame(*packet) ? arrival.tail : arrival.head) + wiring_.delay;
  Incoming& incoming = incoming_.add(due);
  // Copied as one, the two times would go by way of the stack, and stall there.
  incoming.arrival.head = arrival.head;
  incoming.packet = std::move(packet);
  incoming.arrival.tail = arrival.tail;
}

void FlowControl::deliver(Incoming& incoming) {
  PacketPtr packet = std::move(incoming.packet);
  if (!incoming_.empty()) prefetch(incoming_.first().packet.get(), 0, sizeof(Packet));
  if (!is_link_frame(*packet)) return wiring_.owner.take_in(std::move(packet), incoming.arrival);
  if (!packet->corrupt) obey(*packet);
}

void FlowControl::tell(LaneSet news) {
  to_tell_ |= news;
  wiring_.owner.plan();
}

std::optional<Time> FlowControl::send_frame(LinkEnd& far_end) {
  PacketPtr frame = refused_frame_ ? std::move(refused_frame_) : make_frame(to_tell_);
  const PacketPtr copy = wiring_.reporter.wants<LinkFrameEvent>() ? clone(*frame) : nullptr;
  const Cable& cable = wiring_.cable;
  const Time end = now() + cable.rate.time_for(frame->wire_bytes());
  if (!far_end.offer(frame, {now() + cable.latency, end + cable.latency})) {
    refused_frame_ = std::move(frame);
    return std::nullopt;
  }
  wiring_.reporter.emit(LinkFrameEvent{wiring_.port, copy.get()});
  return end;
}

void FlowControl::set_stopped(Lane lane, bool stopped) {
  if (contains(stopped_, lane) == stopped) return;
  wiring_.reporter.emit(PauseEvent{wiring_.port, lane, stopped});
  time_stopped_ = time_stopped();
  any_stopped_since_ = now();
  stopped_ ^= only(lane);
  if (stopped) {
    stopped_since_[lane] = now();
    watched_ |= only(lane);
    if (!watchdog_.pending()) watchdog_.set(now() + stall_time());
    return;
  }
  watched_ &= ~only(lane);
  if (watched_ == 0) watchdog_.cancel();
  wiring_.owner.plan();
}

Time FlowControl::time_stopped() const {
  return time_stopped_ + (stopped_ != 0 ? now() - any_stopped_since_ : 0);
}

void FlowControl::watch() {
  Time next = kNever;
  for_each_lane(watched_, [&](Lane lane) {
    const Time due = stopped_since_[lane] + stall_time();
    if (due > now()) {
      next = std::min(next, due);
      return;
    }
    watched_ &= ~only(lane);
    wiring_.owner.stalled(lane);
  });
  if (next != kNever) watchdog_.set(next);
}

}  // namespace hcasim
