#include "rtl_bridge/peer/reference_responder.hpp"

#include "model/transport/queue_pair.hpp"

namespace hcasim::rtl {
namespace {

/// Between two packets, so that its PCIe link drains and its receive buffer never fills.
constexpr Time kPause = 100 * kMicrosecond;

/// It takes every RoCE version and frame size, and leaves out no ACK.
AdapterProfile without_limits(AdapterProfile profile) {
  profile.roce_v2 = true;
  profile.link.ethernet_mtu = kMaxFrame;
  profile.pipeline.coalesced_acks = 1;
  return profile;
}

}  // namespace

ReferenceResponder::ReferenceResponder(const AdapterProfile& profile, Mac mac, AxiTarget& memory)
    : memory_(memory),
      device_(scheduler_, no_listeners_, 0, *this, without_limits(profile),
              std::array{PortIdentity{.link = LinkType::ethernet, .mac = mac}}) {
  device_.queues().units.dma.set_enabled(true);
  device_.port(1).connect(*this);
}

void ReferenceResponder::tell(Occasion occasion, const Facts& facts) {
  KeyTable& keys = device_.queues().units.memory.keys;
  const auto& [key, address, length, pd, access, index] = facts.region;
  switch (occasion) {
    case Occasion::register_region:
      keys_.insert(index_of(key));
      return keys.create(index_of(key), {pd, tag_of(key), address, length, access},
                         {address, length});
    case Occasion::deregister: keys.destroy(index_of(key)); return;
    case Occasion::connect: return connect(facts.connection);
    case Occasion::disconnect: device_.queues().remove(facts.connection.qpn); return;
    default: return;
  }
}

void ReferenceResponder::forget_all() {
  QueueTable& queues = device_.queues();
  for (const KeyIndex key : std::exchange(keys_, {})) queues.units.memory.keys.destroy(key);
  for (const WorkQueue* qp : queues.in_order()) queues.remove(qp->number);
}

void ReferenceResponder::connect(const Connection& connection) {
  const auto& [qpn, route, given, index, requests] = connection;
  Port& port = device_.port(1);
  QpContext context{.pd = given.pd,
                    .has_send_queue = false,
                    .receives = ReceiveSource::none,
                    .remote_access = given.remote_access,
                    .log_mtu = given.log_mtu,
                    .log_max_message = device_.profile().limits.log_max_message,
                    .remote_qpn = given.remote_qpn,
                    .link = LinkType::ethernet,
                    .path = {.global = true,
                             .sgid_index = static_cast<uint8_t>(index),
                             .dmac = Mac{route.destination},
                             .dgid = route.dgid},
                    .receive_psn = given.receive_psn};
  if (route.vlan_tag) context.path.vlan = *route.vlan_tag & kVlanIdMask;
  port.addresses.set_gid(context.path.sgid_index,
                         {route.sgid, route.network != Network::grh, context.path.vlan});

  QueueTable& queues = device_.queues();
  auto qp = std::make_unique<QueuePair>(
      WorkQueue::Plan{queues.units, port, qpn, context, {}, nullptr}, queues.requesters);
  qp->modify({Transition::reset_to_init, context});
  qp->modify({Transition::init_to_rtr, context});
  queues.insert(qpn, std::move(qp));
}

void ReferenceResponder::receive(const Packet& packet) {
  scheduler_.advance_to(scheduler_.now() + kPause);
  const size_t earlier = writes.size();
  PacketPtr copy = clone(packet);
  device_.port(1).offer(copy, {scheduler_.now(), scheduler_.now()});
  while (scheduler_.run() != Scheduler::Outcome::idle) continue;
  if (const std::optional<uint64_t> refused = std::exchange(refused_at_, std::nullopt)) {
    failed_writes.push_back(
        {writes.size() > earlier ? std::min(writes[earlier].address, *refused) : *refused,
         {packet.payload.begin(), packet.payload.end()}});
    writes.resize(earlier);
  }
}

bool ReferenceResponder::has_taken(Mac remote, Qpn remote_qpn, Psn psn) {
  return std::ranges::any_of(device_.queues().in_order(), [&](const WorkQueue* queue) {
    const QpContext qp = static_cast<const QueuePair*>(queue)->query();
    return qp.path.dmac == remote && qp.remote_qpn == remote_qpn && psn - qp.receive_psn < 0;
  });
}

/// The block may not have made the earlier writes yet.
HostBus::Answer ReferenceResponder::read(Time /*time*/, BusAddress address, Bytes data) {
  if (!memory_.read(address, 0, data)) return {false};
  for (const Write& owed : writes) {
    const uint64_t end = std::min(address + data.size(), owed.address + owed.bytes.size());
    for (uint64_t at = std::max(address, owed.address); at < end; ++at)
      data[at - address] = owed.bytes[at - owed.address];
  }
  return {true};
}

HostBus::Answer ReferenceResponder::write(Time /*time*/, BusAddress address, ConstBytes data) {
  // Memory that refuses a read would refuse the write.
  std::vector<uint8_t> bytes(data.size());
  if (!memory_.read(address, 0, bytes)) {
    refused_at_ = refused_at_.value_or(address);
    return {false};
  }
  std::ranges::copy(data, bytes.begin());
  writes.push_back({address, std::move(bytes)});
  return {true};
}

bool ReferenceResponder::offer(PacketPtr& packet, Arrival /*arrival*/) {
  replies.push_back(std::move(packet));
  return true;
}

}  // namespace hcasim::rtl
