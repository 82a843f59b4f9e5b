#include "model/fabric/switch_port.hpp"

#include "model/link/lossless.hpp"
#include "model/link/traffic_class.hpp"
#include "model/sim/prefetch.hpp"
#include "model/wire/drops.hpp"

namespace hcasim {
namespace {

/// Locally administered.
constexpr uint64_t kFirstSwitchMac = 0x02c9'0000'0000;

}  // namespace

SwitchPort::SwitchPort(Crossbar& owner, FabricRules& rules, FabricPort id, const Cable& cable)
    : owner_(owner),
      rules_(rules),
      flow_(FlowControl::make(rules.link,
                              {*this, rules.scheduler, rules.reporter, rules.profile, cable, id,
                               Mac{kFirstSwitchMac | id.code()}, rules.switch_latency})),
      cable_(cable),
      scale_(cable.gbps / rules.profile.gbps(rules.link)),
      counts_{id},
      timer_(rules.scheduler, Callback<>::to<&SwitchPort::transmit>(this)),
      socket("port" + std::to_string(id.number - 1), rules.clock, *this) {}

bool SwitchPort::offer(PacketPtr& packet, Arrival arrival) {
  if (flow_ || buffered_bytes_ >= rules_.buffer_bytes) return control_flow(packet, arrival);
  owner_.forward(*this, std::move(packet), arrival);
  return true;
}

bool SwitchPort::control_flow(PacketPtr& packet, Arrival arrival) {
  if (flow_) {
    flow_->receive(std::move(packet), arrival);
  } else if (rules_.profile.lossy(rules_.link)) {
    discard(*std::exchange(packet, nullptr));
  } else {
    counts_.tx_pause += rules_.link == LinkType::ethernet;
    refused_input_ = true;
    return false;
  }
  return true;
}

void SwitchPort::take_in(PacketPtr packet, Arrival arrival) {
  const Lane lane = flow_->lanes.lane_of(*packet);
  const uint32_t bytes = packet->wire_bytes();
  if (!flow_->admit(lane, bytes, limit())) return discard(*packet);
  owner_.buffered_bytes += bytes;
  ++serial_;
  copies_ = 0;
  owner_.forward(*this, std::move(packet), arrival);
  if (copies_ == 0) release(lane, bytes);
  if (copies_ > 1) floods_[serial_] = copies_;
}

uint64_t SwitchPort::limit() const {
  if (rules_.shared_bytes == 0) return rules_.buffer_bytes;
  // The dynamic threshold of Choudhury and Hahne.
  const uint64_t free =
      rules_.shared_bytes - std::min<uint64_t>(owner_.buffered_bytes, rules_.shared_bytes);
  const double share = rules_.profile.shared_buffer_alpha * scale_ * static_cast<double>(free);
  return std::min(static_cast<uint64_t>(share), free);
}

void SwitchPort::discard(const Packet& packet) {
  ++counts_.rx_discards;
  const Lane lane = flow_ ? flow_->lanes.lane_of(packet) : 0;
  report_drop(rules_.reporter, packet, overflow_reason(rules_.profile, lane, packet));
}

inline void SwitchPort::release(Lane lane, uint32_t bytes) {
  if (flow_) {
    owner_.buffered_bytes -= bytes;
    return flow_->release(lane, bytes, limit());
  }
  buffered_bytes_ -= bytes;
  if (buffered_bytes_ < rules_.resume_bytes && std::exchange(refused_input_, false))
    socket.resume();
}

inline Time SwitchPort::ready_time(Arrival arrival, uint32_t bytes) const {
  if (rules_.store_and_forward) return arrival.tail + rules_.switch_latency;
  // A faster output must not run out of bytes.
  const Time coming_in = arrival.tail - arrival.head;
  return arrival.tail - std::min(coming_in, cable_.rate.time_for(bytes)) + rules_.switch_latency;
}

[[gnu::always_inline]] inline void SwitchPort::plan_one_lane() {
  if (occupied_ == 0) return;
  const Waiting& next = queues_[0].waiting.front();
  timer_.set(std::max(wire_free_, next.ready));
  timer_.will_need({&next, next.packet.get(), socket.far_end(), next.input});
}

template <bool kLanes>
[[gnu::always_inline]] inline void SwitchPort::add(Lane lane, SwitchPort& input, PacketPtr& packet,
                                                   Arrival arrival) {
  const uint32_t bytes = packet->wire_bytes();
  kLanes ? ++input.copies_ : input.buffered_bytes_ += bytes;
  Queue& queue = queues_[lane];
  queue.waiting.push({std::move(packet), ready_time(arrival, bytes), &input, bytes, input.serial_});
  queue.bytes += bytes;
  counts_.max_queue_bytes = std::max(counts_.max_queue_bytes, queue.bytes);
  rules_.reporter.emit(QueueEvent{id(), lane, queue.bytes});
  if (queue.waiting.size() != 1) return;
  occupied_ |= only(lane);
  kLanes ? plan_lanes() : plan_one_lane();
}

void SwitchPort::enqueue(SwitchPort& input, PacketPtr packet, Arrival arrival) {
  flow_ ? add_to_lane(input, packet, arrival) : add<false>(0, input, packet, arrival);
}

void SwitchPort::add_to_lane(SwitchPort& input, PacketPtr& packet, Arrival arrival) {
  add<true>(flow_->lanes.lane_of(*packet), input, packet, arrival);
}

void SwitchPort::resume() {
  set_refused(false);
  plan();
}

void SwitchPort::set_refused(bool refused) {
  if (std::exchange(refused_output_, refused) == refused) return;
  const Time now = rules_.scheduler.now();
  if (!refused) waited_ += now - refused_since_;
  refused_since_ = now;
  if (flow_) return;
  counts_.rx_pause += refused && rules_.link == LinkType::ethernet;
  rules_.reporter.emit(PauseEvent{id(), 0, refused});
}

void SwitchPort::plan() { flow_ ? plan_lanes() : plan_one_lane(); }

void SwitchPort::plan_lanes() {
  Time due = flow_->has_frame() ? 0 : kNever;
  for_each_lane(open_lanes(), [&](Lane lane) {
    const Waiting& next = queues_[lane].waiting.front();
    due = std::min(due, next.ready);
    timer_.will_need({&next, &next.packet->route, socket.far_end(), flow_.get()});
  });
  if (due != kNever && !refused_output_) timer_.set(std::max(wire_free_, due));
}

template <bool kLanes>
[[gnu::always_inline]] inline void SwitchPort::send(Lane lane) {
  Queue& queue = queues_[lane];
  Waiting& next = queue.waiting.front();
  const Time now = rules_.scheduler.now();
  const Time end = now + cable_.rate.time_for(next.bytes);
  if (!socket.offer(next.packet, {now + cable_.latency, end + cable_.latency}))
    return set_refused(true);
  wire_free_ = end;
  const Waiting sent = queue.waiting.take();
  if (queue.waiting.empty()) occupied_ &= ~only(lane);
  queue.bytes -= sent.bytes;
  ++counts_.tx_packets;
  counts_.tx_bytes += sent.bytes;
  rules_.reporter.emit(QueueEvent{id(), lane, queue.bytes});
  if (kLanes) flow_->note_sent(lane, lane, sent.bytes);
  kLanes ? plan_lanes() : plan_one_lane();
  if (!kLanes || sent.input->finish_copy(sent.serial)) sent.input->release(lane, sent.bytes);
}

void SwitchPort::transmit() { flow_ ? transmit_lanes() : send<false>(0); }

void SwitchPort::transmit_lanes() {
  if (flow_->has_frame()) {
    const std::optional<Time> end = flow_->send_frame(socket);
    set_refused(!end);
    wire_free_ = end.value_or(wire_free_);
    return plan_lanes();
  }
  LaneSet ready = 0;
  for_each_lane(open_lanes(), [&](Lane lane) {
    if (queues_[lane].waiting.front().ready <= rules_.scheduler.now()) ready |= only(lane);
  });
  if (ready == 0) return plan_lanes();
  const Lane lane = flow_->lanes.choose(ready);
  if (const Queue& queue = queues_[lane]; queue.waiting.size() > 1) {
    // In a deep queue it has long left the cache.
    prefetch(queue.waiting[1].packet.get(), 0, sizeof(Packet));
    mark(*queue.waiting.front().packet, queue.bytes - queue.waiting.front().bytes);
  }
  send<true>(lane);
}

bool SwitchPort::finish_copy(uint32_t serial) {
  const auto flood = floods_.find(serial);
  if (flood == floods_.end()) return true;
  if (--flood->second == 1) floods_.erase(flood);
  return false;
}

/// Random early detection, on the depth of this moment.
void SwitchPort::mark(Packet& packet, uint64_t queued_behind) {
  const LinkProfile& profile = rules_.profile;
  const double depth = static_cast<double>(queued_behind) / scale_;
  if (!profile.ecn || depth <= profile.ecn_min_bytes || !can_be_marked(packet)) return;
  if (depth <= profile.ecn_max_bytes) {
    const double chance = profile.ecn_probability * (depth - profile.ecn_min_bytes) /
                          (profile.ecn_max_bytes - profile.ecn_min_bytes);
    if (static_cast<double>(rules_.random() >> 11) * 0x1p-53 >= chance) return;
  }
  mark_congestion(packet);
  ++counts_.ecn_marked;
  rules_.reporter.emit(MarkEvent{id(), &packet});
}

uint64_t SwitchPort::queued_bytes() const {
  uint64_t bytes = 0;
  for (const Queue& queue : queues_) bytes += queue.bytes;
  return bytes;
}

SwitchCounts SwitchPort::counts() const {
  SwitchCounts counts = counts_;
  counts.queue_bytes = queued_bytes();
  counts.tx_wait_ns = (waited_ + (flow_ ? flow_->time_stopped() : 0)) / kNanosecond;
  if (flow_) {
    counts.tx_pause = flow_->counts().pauses_sent;
    counts.rx_pause = flow_->counts().pauses_received;
  }
  return counts;
}

bool SwitchPort::holds_up(const SwitchPort& input, Lane lane) const {
  if (!is_stopped(lane)) return false;
  const Fifo<Waiting>& waiting = queues_[lane].waiting;
  for (size_t i = 0; i < waiting.size(); ++i) {
    if (waiting[i].input == &input) return true;
  }
  return false;
}

}  // namespace hcasim
