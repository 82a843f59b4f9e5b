#include "rtl_bridge/peer/peer_host.hpp"

#include <fmt/core.h>

#include "model/wire/drops.hpp"

namespace hcasim::rtl {
namespace {

bool is_management(const Packet& packet) {
  return packet.transport.service == Service::ud &&
         packet.transport.destination == kGeneralServicesQpn;
}

/// An ACK, or a NAK that no retry follows.
bool ends_requests(const Packet& packet) {
  const Transport& header = packet.transport;
  if (packet.corrupt || header.service != Service::rc || header.type != PacketType::acknowledge)
    return false;
  return header.ack.kind == AckSyndrome::Kind::ack ||
         (header.ack.kind == AckSyndrome::Kind::nak && Nak{header.ack.value} != Nak::sequence);
}

}  // namespace

PeerHost::PeerHost(Placement placement, NodeId node, Station station, Neighbours neighbours,
                   EventStream& events)
    : placement_(std::move(placement)),
      node_(node),
      station_(station),
      neighbours_(std::move(neighbours)),
      events_(events) {
  adapter_events_.subscribe(relay_, kAllEvents & ~kEventKinds<PacketEvent, DmaEvent>);
}

void PeerHost::accept_any_caller() { events_.subscribe(*this, kEventKinds<QpStateEvent>); }

void PeerHost::meet(NodeId node, Device& adapter) { devices_[node] = &adapter; }

PeerSlot::Surroundings PeerHost::splice(LinkEnd& adapter, LinkEnd& fabric) {
  adapter_ = &adapter;
  fabric_ = &fabric;
  return {station_,
          from_block_,
          memory_.emplace(own_adapter().queues().units),
          neighbours_,
          reporter(),
          [this](const Packet& packet) { return driver_->sender_of(packet); }};
}

void PeerHost::drive(PeerSlot& slot) {
  slot_ = &slot;
  driver_.emplace(
      placement_.design.mapping, own_adapter(), *memory_, slot, [this](const auto& why) {
        placement_.report({.refused = true,
                           .message = fmt::format("peer on {}: {}", placement_.host, why),
                           .unfit = true});
      });
}

void PeerHost::on_event(const Event& event) {
  const auto& change = std::get<QpStateEvent>(event.data);
  if (driver_ && event.node != node_ && change.from == QpState::rtr && change.to == QpState::rts)
    driver_->on_remote_ready(*devices_.at(event.node), change.qpn);
}

void PeerHost::on_own_event(const Event& event) {
  // The block may have sent a packet before the adapter has.
  const auto* reason = std::get_if<ReasonEvent>(&event.data);
  if (reason != nullptr && reason->reason.cause == Cause::unasked_response) return;
  std::visit([&](const auto& data) { events_.emit(event.time, event.node, data); }, event.data);
  if (const auto* change = std::get_if<QpStateEvent>(&event.data)) {
    if (change->to == QpState::rtr) acknowledgements_.erase(change->qpn);
    driver_->on_state(*change);
  }
  if (std::holds_alternative<CommandEvent>(event.data)) driver_->forget_destroyed_qps();
  if (const auto* taken = std::get_if<WqeEvent>(&event.data)) driver_->on_wqe(*taken);
}

bool PeerHost::take_from_fabric(PacketPtr& packet, Arrival arrival) {
  if (is_management(*packet)) return adapter_->offer(packet, arrival);
  if (!slot_->ask_for_room()) return false;
  if (is_lost(packet)) return true;
  if (packet->is_frame() && packet->corrupt) {
    // The block sees no FCS.
    reporter().drop(Qpn{}, {Cause::bad_fcs, {packet->route.destination}});
  } else {
    const Qpn qpn = packet->transport.destination;
    if (ends_requests(*packet) && own_adapter().queues().find(qpn) != nullptr)
      show_adapter(*(acknowledgements_[qpn] = clone(*packet)), arrival);
    if (driver_->admit(*packet)) slot_->offer(packet, arrival);
  }
  packet.reset();
  return true;
}

bool PeerHost::take_from_block(PacketPtr& packet, Arrival arrival) {
  return is_lost(packet) || fabric_->offer(packet, arrival);
}

bool PeerHost::take_from_adapter(PacketPtr& packet, Arrival arrival) {
  if (is_management(*packet)) {
    const PacketPtr copy = clone(*packet);
    if (!fabric_->offer(packet, arrival)) return false;
    reporter().emit(PacketEvent{true, copy.get(), arrival.tail - arrival.head});
    return true;
  }
  const PacketPtr taken = std::move(packet);
  const auto early = acknowledgements_.find(taken->sender);
  if (early != acknowledgements_.end() && early->second->transport.psn == taken->transport.psn)
    show_adapter(*early->second, arrival);
  return true;
}

void PeerHost::resume_senders() {
  slot_->resume();
  adapter_->resume();
}

bool PeerHost::is_lost(PacketPtr& packet) const {
  if (own_adapter().port(1).up()) return false;
  report_drop(reporter(), *packet, {Cause::link_down, {raw(packet->transport.psn)}});
  packet.reset();
  return true;
}

void PeerHost::show_adapter(const Packet& acknowledgement, Arrival arrival) {
  PacketPtr copy = clone(acknowledgement);
  adapter_->offer(copy, arrival);
}

}  // namespace hcasim::rtl
