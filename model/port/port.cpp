#include "model/port/port.hpp"

#include "model/ethernet/frame_headers.hpp"
#include "model/link/lossless.hpp"
#include "model/sim/prefetch.hpp"
#include "model/wire/drops.hpp"
#include "model/wire/frame.hpp"

namespace hcasim {
namespace {

constexpr uint32_t kPayloadHead = 16 * kCacheLine;
/// What a frame may have beside the MTU of its interface.
constexpr uint32_t kTaggedHeaderSize = ethernet::kHeaderSize + ethernet::kTagSize;
/// A limited member may talk to a full one, as the port is.
constexpr uint16_t kFullMember = 0x8000;

}  // namespace

Port::Port(Scheduler& scheduler, const Reporter& reporter, const AdapterProfile& profile,
           Engines& timing, PayloadWrites& writes, PortClient& client, uint8_t number,
           const PortIdentity& identity)
    : arbiter(profile.pipeline.send_buffer_bytes),
      addresses(identity),
      steering(client, identity.mac),
      longest_frame(profile.link.ethernet_mtu + kTaggedHeaderSize),
      scheduler_(scheduler),
      reporter_(reporter),
      profile_(profile),
      timing_(timing),
      writes_(writes),
      client_(client),
      identity_(identity),
      cable_(profile.link.host_cable(identity.link, reporter.node())),
      flow_(FlowControl::make(
          identity.link, {*this, scheduler, reporter, profile.link, cable_, id(), identity.mac})),
      number_(number),
      timer_(scheduler, Callback<>::to<&Port::transmit>(this)),
      inbound_(scheduler, Callback<PacketPtr&>::to<&Port::leave_pipeline>(this)),
      held_urgent_(scheduler, Callback<PacketPtr&>::to<&Port::release_urgent>(this)),
      drained_(scheduler, Callback<>::to<&Port::resume_peer>(this)),
      room_freed_(scheduler, Callback<>::to<&Arbiter::serve>(&arbiter)) {}

uint32_t Port::active_mtu() const {
  return is_ethernet() ? roce_mtu(longest_frame - kTaggedHeaderSize) : profile_.link.infiniband_mtu;
}

bool Port::change(bool& condition, bool holds) {
  const bool was_up = up();
  const bool was_active = active();
  if (std::exchange(condition, holds) == holds) return false;
  if (was_up && !up()) ++counts.of(Count::link_downed);
  if (was_active != active()) client_.link_changed(*this);
  resume();
  return true;
}

void Port::set_subnet_address(uint16_t lid, uint8_t lmc, uint64_t gid_prefix) {
  identity_.lid = lid;
  identity_.lmc = lmc;
  identity_.gid_prefix = gid_prefix;
  addresses.identify(identity_);
}

void Port::reset() {
  halted_ = false;
  longest_frame = profile_.link.ethernet_mtu + kTaggedHeaderSize;
  addresses = Addresses(identity_);
  steering.clear();
}

bool Port::offer(PacketPtr& packet, Arrival arrival) {
  if (flow_) {
    flow_->receive(std::move(packet), arrival);
    return true;
  }
  if (const Time wait = timing_.receive_buffer_wait(arrival.tail)) [[unlikely]] {
    return hold_off(packet, wait);
  }
  enter_pipeline(std::move(packet), arrival.tail);
  return true;
}

bool Port::hold_off(PacketPtr& packet, Time wait) {
  if (!profile_.link.lossy(identity_.link)) {
    ++counts.of(Count::pause_sent);
    drained_.set(scheduler_.now() + wait);
    return false;
  }
  overflow(*std::exchange(packet, nullptr));
  return true;
}

/// The lanes share the receive buffer. Until it is full, a packet gives its room back at once.
void Port::take_in(PacketPtr packet, Arrival arrival) {
  const Lane lane = flow_->lanes.lane_of(*packet);
  const uint32_t bytes = packet->wire_bytes();
  const Time wait = timing_.receive_buffer_wait(arrival.tail);
  const uint32_t limit = wait == 0 ? profile_.pipeline.receive_buffer_bytes : 0;
  if (!flow_->admit(lane, bytes, limit)) return overflow(*packet);
  if (wait != 0) drained_.set(scheduler_.now() + wait);
  if (drained_.pending()) {
    backlog_[lane].push(bytes);
  } else {
    flow_->release(lane, bytes, limit);
  }
  enter_pipeline(std::move(packet), arrival.tail);
}

void Port::overflow(const Packet& packet) {
  ++counts.of(Count::overflow);
  const Lane lane = flow_ ? flow_->lanes.lane_of(packet) : 0;
  report_drop(reporter_, packet, overflow_reason(profile_.link, lane, packet));
}

void Port::resume_peer() {
  if (!flow_) return peer_->resume();
  for (Lane lane = 0; lane < kLaneCount; ++lane) {
    while (!backlog_[lane].empty())
      flow_->release(lane, backlog_[lane].take(), profile_.pipeline.receive_buffer_bytes);
  }
}

PortCounts Port::all_counts() const {
  PortCounts all = counts;
  // Not counted: delimiters and VCRC, or preamble and gap.
  const uint64_t framing = is_ethernet() ? 20 : 4;
  const auto words = [&](uint64_t bytes, Count unicast, Count multicast) {
    return (bytes - framing * (all.of(unicast) + all.of(multicast))) / 4;
  };
  using enum Count;
  all.of(sent_words) = words(sent_bytes_, sent_unicast, sent_multicast);
  all.of(received_words) = words(received_bytes_, received_unicast, received_multicast);
  if (flow_) {
    all.of(pause_sent) = flow_->counts().pauses_sent;
    all.of(pause_received) = flow_->counts().pauses_received;
  }
  all.of(send_wait_cycles) =
      (waited_ + (flow_ ? flow_->time_stopped() : 0)) / std::max<Time>(1, profile_.time_of(1));
  return all;
}

void Port::enter_pipeline(PacketPtr packet, Time complete) {
  const Time due = timing_.receive(*packet, complete);
  inbound_.add(due) = std::move(packet);
}

void Port::loop_back(PacketPtr packet, Time complete) {
  packet->looped_back = true;
  enter_pipeline(std::move(packet), complete);
}

void Port::leave_pipeline(PacketPtr& slot) {
  PacketPtr packet = std::move(slot);
  if (packet->is_frame()) [[unlikely]] {
    recognise_roce(packet);
  }
  receive(*packet);
  writes_.keep(packet);
}

void Port::recognise_roce(PacketPtr& frame) const {
  if (frame->corrupt || !addresses.is_own(frame->route.destination)) return;
  PacketPtr packet = decode_frame(LinkType::ethernet, frame->payload);
  if (!packet || (packet->route.network != Network::grh && !profile_.roce_v2)) return;
  packet->looped_back = frame->looped_back;
  frame = std::move(packet);
}

inline bool Port::exceeds_mtu(const Packet& packet, uint32_t wire_bytes) const {
  return is_ethernet() ? wire_bytes - kFcsPreambleAndGap > longest_frame
                       : packet.payload.size() > profile_.link.infiniband_mtu;
}

inline void Port::receive(const Packet& packet) {
  // After a long way it has left the caches. Its start can come while the QP is looked up.
  if (packet.payload.size() >= kPayloadHead) prefetch(packet.payload.data(), 0, kPayloadHead);
  const Transport& transport = packet.transport;
  const auto drop = [&](const Reason& reason) { report_drop(reporter_, packet, reason); };
  if (!carries(packet)) return drop({Cause::link_down, {raw(transport.psn)}});
  const uint32_t wire_bytes = packet.wire_bytes();
  if (reporter_.wants<PacketEvent>())
    reporter_.emit(PacketEvent{false, &packet, cable_.rate.time_for(wire_bytes)});
  if (!packet.looped_back) {
    received_bytes_ += wire_bytes;
    ++counts.of(packet.route.multicast() ? Count::received_multicast : Count::received_unicast);
    if (packet.corrupt) ++counts.of(Count::bad_crc);
  }
  if (packet.is_frame()) {
    if (!exceeds_mtu(packet, wire_bytes)) return steer(packet);
    return reporter_.drop(
        Qpn{},
        {Cause::frame_too_long, {packet.route.destination, packet.payload.size(), longest_frame}});
  }
  if (packet.corrupt) return drop({Cause::bad_icrc, {raw(transport.psn)}});
  if (exceeds_mtu(packet, wire_bytes)) [[unlikely]] {
    return drop(
        {Cause::packet_too_long, {raw(transport.psn), packet.payload.size(), active_mtu()}});
  }
  if ((transport.pkey | kFullMember) != kDefaultPkey && !transport.manages_subnet()) [[unlikely]] {
    return drop({Cause::pkey_mismatch, {transport.pkey}});
  }
  if (packet.route.multicast()) return deliver_to_group(packet);
  if (const Fault fault = addresses.check_destination(packet.route)) {
    if (packet.route.destination != kPermissiveLid || !transport.manages_subnet())
      return drop(*fault);
  }
  client_.deliver(*this, transport.destination, packet);
}

void Port::steer(const Packet& frame) {
  Fault lost = steering.receive(frame);
  if (!lost) return;
  // Of a frame that was meant as RoCE, it helps more to know why it was not taken as that.
  if (lost->cause == Cause::no_flow_rule) {
    if (const PacketPtr packet = decode_frame(LinkType::ethernet, frame.payload)) {
      if (const Fault fault = addresses.check_destination(packet->route))
        return report_drop(reporter_, *packet, *fault);
    } else if (const auto flaw = find_flaw(LinkType::ethernet, frame.payload)) {
      lost = {Cause::malformed_roce_frame,
              {frame.route.destination, raw(flaw->field), flaw->value}};
    }
  }
  reporter_.drop(Qpn{}, *lost);
}

void Port::deliver_to_group(const Packet& packet) {
  const bool own = addresses.is_own(packet.route.source);
  const std::vector<Addresses::Member> members = addresses.members(packet.route.dgid);
  if (members.empty() || packet.transport.destination != kMulticastQpn) {
    if (!own)
      reporter_.drop(kMulticastQpn, {Cause::no_multicast_member, {gid_ending(packet.route.dgid)}});
    return;
  }
  if (const Fault fault = addresses.check_destination(packet.route))
    return reporter_.drop(kMulticastQpn, *fault);
  for (const auto& [qpn, block_loopback] : members) {
    if (!own || !block_loopback || qpn != packet.transport.source)
      client_.deliver(*this, qpn, packet);
  }
}

}  // namespace hcasim
