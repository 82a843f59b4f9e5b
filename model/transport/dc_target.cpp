#include "model/transport/dc_target.hpp"

#include "model/wire/drops.hpp"

namespace hcasim {

DcConnection::DcConnection(WorkQueue& dct, const Packet& request)
    : Endpoint(dct.units, dct.port, dct.number, dct.context, dct.srq, dct.counts),
      serial(request.transport.dc.connection) {
  context.state = QpState::rts;
  context.remote_qpn = request.transport.source;
  context.receive_psn = request.transport.dc.oldest;
  route_ = request.route.reversed();
  route_.traffic_class = context.path.traffic_class;
  route_.hop_limit = context.path.hop_limit;
  route_.flow_label = context.path.flow_label;
  recipient_.initiator = {route_.destination, context.remote_qpn};
  responder.start();
}

void DcConnection::fail(std::optional<EventType> /*event*/) {
  if (std::exchange(context.state, QpState::error) != QpState::error)
    responder.abort({Cause::dc_message_aborted, {raw(context.remote_qpn)}});
}

DcTarget::DcTarget(Plan plan) : WorkQueue(std::move(plan)) { context.state = QpState::rtr; }

void DcTarget::receive(const Packet& request) {
  const Transport& header = request.transport;
  if (!receiving() || header.service != Service::dc ||
      traits(header.type).has(PacketTraits::kResponse))
    return refuse(request);
  if (header.dc.key != context.dc_key) return refuse_key(request);

  std::optional<DcConnection>& connection =
      connections_[{request.route.source, request.route.sgid, header.source}];
  const auto age =
      connection ? static_cast<int32_t>(connection->serial - header.dc.connection) : -1;
  if (age < 0) {
    if (connection) connection->fail(std::nullopt);
    connection.emplace(*this, request);
  } else if (age > 0 || !connection->receiving()) {
    return report_drop(units.reporter, request,
                       {Cause::dc_connection_closed, {raw(header.source), raw(header.psn)}});
  }
  connection->responder.receive(request);
}

void DcTarget::halt() {
  for (auto& [initiator, connection] : connections_) connection->responder.halt();
}

void DcTarget::add_pending_work(std::vector<PendingWork>& pending) {
  for (auto& [initiator, connection] : connections_) {
    if (connection->receiving()) add_pending(pending, connection->responder.pending_work());
  }
}

void DcTarget::drain() {
  enter(QpState::error);
  flush();
}

void DcTarget::flush() {
  for (auto& [initiator, connection] : connections_) connection->fail(std::nullopt);
}

void DcTarget::refuse_key(const Packet& request) {
  ++context.dc_key_violations;
  report_drop(units.reporter, request,
              {Cause::dc_key_mismatch, {request.transport.dc.key, context.dc_key}});
  if (std::exchange(armed_, false)) units.events.raise(EventType::dct_key_violation, raw(number));
}

}  // namespace hcasim
