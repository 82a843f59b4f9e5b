#include "model/transport/work_queue.hpp"

#include "model/wire/drops.hpp"

namespace hcasim {

WorkQueue::WorkQueue(Plan plan)
    : Endpoint(plan.units, plan.port, plan.number, plan.context, plan.srq, counts),
      pages_(std::move(plan.pages)) {
  context.state = QpState::reset;
}

void WorkQueue::fail(std::optional<EventType> event) {
  if (context.state == QpState::error || context.state == QpState::reset) return;
  enter(QpState::error);
  if (event) units.events.raise(*event, raw(number));
  flush();
  if (srq != nullptr) units.events.raise(EventType::last_wqe_reached, raw(number));
}

void WorkQueue::fail_on_request() {
  if (context.state != QpState::error) awaits_first_flush_ = {true, true};
  fail(std::nullopt);
}

void WorkQueue::receive_frame(const Packet& /*frame*/, const FrameStatus& /*status*/) {
  units.reporter.drop(number, {Cause::no_such_qp});
}

void WorkQueue::enter(QpState state) {
  const QpState from = std::exchange(context.state, state);
  if (state != QpState::error) awaits_first_flush_ = {};
  if (state == QpState::reset) limiter_.reset();
  if (from != state) units.reporter.emit(QpStateEvent{number, from, state});
}

void WorkQueue::refuse(const Packet& packet) const {
  const Transport& header = packet.transport;
  const Reason reason =
      receiving() ? Reason{Cause::wrong_service, {wire_opcode(header.service, header.type)}}
                  : Reason{Cause::qp_not_receiving, {raw(context.state)}};
  units.reporter.drop(number, reason, origin_of(packet));
}

bool WorkQueue::admit_frame() const {
  if (!receiving()) units.reporter.drop(number, {Cause::qp_not_receiving, {raw(context.state)}});
  return receiving();
}

void WorkQueue::add_pending(std::vector<PendingWork>& pending, std::string description,
                            std::optional<Psn> under_way) const {
  if (!description.empty()) pending.push_back({number, std::move(description), under_way});
}

}  // namespace hcasim
