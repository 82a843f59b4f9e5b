#include "model/transport/queue_table.hpp"

#include "model/wire/drops.hpp"

namespace hcasim {

WorkQueue* QueueTable::rung_by(const Doorbell& doorbell) const {
  WorkQueue* queue = find(Qpn{doorbell.number});
  return queue != nullptr && queue->context.uar == doorbell.uar ? queue : nullptr;
}

bool QueueTable::ring(const Doorbell& doorbell) {
  WorkQueue* queue = rung_by(doorbell);
  return queue != nullptr && queue->ring(doorbell);
}

void QueueTable::check_doorbell(const Doorbell& doorbell) {
  if (doorbell.kind != Doorbell::Kind::send && doorbell.kind != Doorbell::Kind::blueflame) return;
  if (WorkQueue* queue = rung_by(doorbell)) queue->check_doorbell(doorbell);
}

void QueueTable::fail_users_of(Cqn cq) {
  for (WorkQueue* queue : in_order()) {
    if (queue->completes_to(cq)) queue->fail(EventType::qp_fatal);
  }
}

std::vector<PendingWork> QueueTable::pending_work() const {
  std::vector<PendingWork> pending;
  for (WorkQueue* queue : in_order()) queue->add_pending_work(pending);
  return pending;
}

void QueueTable::deliver(const Port& port, Qpn qpn, const Packet& packet) {
  WorkQueue* queue = find(qpn);
  if (queue == nullptr) [[unlikely]] {
    queue = management_qp(port, packet);
  }
  if (queue == nullptr || &queue->port != &port)
    return units.reporter.drop(qpn, {Cause::no_such_qp}, origin_of(packet));
  if (packet.transport.type == PacketType::cnp) [[unlikely]] {
    return queue->receive_cnp(packet);
  }
  if (packet.route.ecn() == Ecn::congested) [[unlikely]] {
    queue->receive_mark(packet);
  }
  queue->receive(packet);
}

WorkQueue* QueueTable::management_qp(const Port& port, const Packet& packet) const {
  const Transport& header = packet.transport;
  if (header.destination != kGeneralServicesQpn && !header.manages_subnet()) return nullptr;
  WorkQueue* queue = find(port.management_qps.at(raw(header.destination)));
  return queue != nullptr && queue->source_number() == header.destination ? queue : nullptr;
}

void QueueTable::link_changed(const Port& port) {
  units.events.raise(EventType::port_change, port.number(),
                     port.active() ? Eqe::kPortActive : Eqe::kPortDown);
}

std::optional<Tdn> QueueTable::domain_of(Qpn sender) const {
  const WorkQueue* queue = find(sender);
  return queue != nullptr ? std::optional(queue->context.transport_domain) : std::nullopt;
}

void QueueTable::deliver_frame(Qpn queue, const Packet& frame, const FrameStatus& status) {
  if (WorkQueue* found = find(queue)) return found->receive_frame(frame, status);
  units.reporter.drop(queue, {Cause::no_such_qp});
}

}  // namespace hcasim
