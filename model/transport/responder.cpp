#include "model/transport/responder.hpp"

#include <fmt/core.h>

#include "model/wire/drops.hpp"

namespace hcasim {
namespace {

/// How software learns of an error that no receive WQE reports. The event does not follow the NAK:
/// only a wrong opcode counts as an invalid request, and the other faults as access violations.
EventType event_for(Cause cause) {
  switch (cause) {
    case Cause::misaligned_atomic:
    case Cause::too_many_reads:
    case Cause::packet_length:
    case Cause::write_length:
    case Cause::read_too_long: return EventType::access_error;
    default: break;
  }
  switch (info(cause).nak) {
    case Nak::invalid_request: return EventType::invalid_request;
    case Nak::access: return EventType::access_error;
    default: return EventType::qp_fatal;
  }
}

/// Whether the responder or its receive WQE is at fault, and not just the request.
bool is_local(Syndrome syndrome) {
  return syndrome != Syndrome::none && syndrome != Syndrome::remote_invalid_request &&
         syndrome != Syndrome::local_access;
}

}  // namespace

void Responder::start() {
  expected_ = qp_.context.receive_psn;
  responses_.start();
}

void Responder::receive(const Packet& request) {
  const Transport& header = request.transport;
  if (!refusing_ && is_next(request)) {
    if (const Fault fault = execute(request)) {
      refuse(header.psn, *fault,
             traits(header.type).has(PacketTraits::kSend | PacketTraits::kImmediate),
             origin_of(request));
    }
  }
  xrc_srq_ = nullptr;
}

bool Responder::is_next(const Packet& request) {
  if (qp_.context.service == Service::ud) return true;
  if (!std::exchange(established_, true) && qp_.context.state == QpState::rtr) {
    units_.events.raise(EventType::communication_established, raw(qp_.number));
  }
  if (!qp_.reliable()) return is_next_unreliable(request);

  const Transport& header = request.transport;
  const int32_t ahead = header.psn - expected_;
  if (ahead == 0) [[likely]] {
    nak_sent_ = false;
    return true;
  }
  qp_.count(ahead < 0 ? Count::duplicate : Count::out_of_sequence);
  if (ahead < 0) {
    replay(header);
    return false;
  }
  report_drop(units_.reporter, request, {Cause::psn_ahead, {raw(header.psn), raw(expected_)}});
  if (!std::exchange(nak_sent_, true)) {
    responses_.acknowledge(expected_, msn_, {AckSyndrome::Kind::nak, raw(Nak::sequence)});
  }
  return false;
}

/// UC takes any message that starts, and gives up one with a hole, whose receive it uses again.
bool Responder::is_next_unreliable(const Packet& request) {
  const Transport& header = request.transport;
  const bool first = traits(header.type).has(PacketTraits::kFirst);
  if (!first && message_ != Message::none && header.psn == expected_) return true;
  if (!first || message_ != Message::none) {
    units_.reporter.drop(qp_.number, {Cause::message_abandoned, {raw(header.psn)}});
  }
  message_ = Message::none;
  expected_ = header.psn;
  return first;
}

void Responder::replay(const Transport& request) {
  const auto drop = [&] {
    units_.reporter.drop(qp_.number, {Cause::unanswerable_duplicate, {raw(request.psn)}});
  };
  if (request.type == PacketType::read_request) {
    const bool was_asked_before =
        request.dma_length <= 1U << qp_.context.log_max_message &&
        (request.psn + qp_.packets_for(request.dma_length)) - expected_ <= 0;
    if (!was_asked_before || is_fault(find_xrc_srq(request)) ||
        !allows(qp_.context.remote_access, Access::remote_read))
      return drop();
    responses_.cancel_from(request.psn);
    responses_.answer_read(request, accessor(), msn_, writes_land_at_, true);
  } else if (traits(request.type).has(PacketTraits::kAtomicHeader)) {
    const Atomics::Atomic* atomic = atomics_ ? atomics_->find(request.psn) : nullptr;
    if (atomic == nullptr) return drop();
    responses_.cancel_from(request.psn);
    responses_.answer_atomic(request.psn, msn_, atomic->found, true);
  } else if (request.ack_request) {
    responses_.acknowledge(request.psn, msn_);
  }
}

void Responder::refuse(Psn psn, const Reason& reason, bool takes_receive,
                       std::optional<PacketOrigin> origin) {
  const CauseInfo& cause = info(reason.cause);
  const bool local = is_local(cause.syndrome);
  qp_.count_refusal(reason.cause);
  if (!qp_.reliable() && !local) {
    message_ = Message::none;
    return units_.reporter.drop(qp_.number, reason);
  }
  // A real adapter was seen to report even a bus fault on a peer's read through a receive WQE.
  const bool through_receive = local || message_ == Message::send ||
                               (takes_receive && cause.syndrome == Syndrome::local_access);
  const bool reported = through_receive && inbox_.open(xrc_srq_);
  if (reported) {
    inbox_.complete_with_error(reason);
  } else {
    units_.reporter.emit(
        ReasonEvent{ReasonEvent::Effect::refusal, qp_.number, 0, reason, {}, origin});
  }
  if (reason.cause == Cause::no_receive) {
    nak_sent_ = true;
    return responses_.acknowledge(psn, msn_,
                                  {AckSyndrome::Kind::rnr_nak, qp_.context.min_rnr_timer});
  }

  const std::optional<EventType> event =
      reported ? std::nullopt : std::optional(event_for(reason.cause));
  if (!qp_.reliable()) return qp_.fail(event);
  refusing_ = true;
  // No NAK will answer the requests whose ACK was left to this one.
  if (cause.nak == Nak::none && unacknowledged_ != 0) responses_.acknowledge(psn - 1, msn_);
  responses_.refuse(psn, msn_, cause.nak, event);
}

void Responder::refuse_late(Psn psn, const Reason& reason) {
  if (atomics_) atomics_->halt();
  refuse(psn, reason, false);
}

void Responder::stop_answering() {
  responses_.halt();
  if (atomics_) atomics_->halt();
}

void Responder::lose_srq(Srqn srq) {
  if (inbox_.drop_wqe_of(srq)) refuse(expected_, {Cause::unknown_xrc_srq, {raw(srq)}}, false);
}

void Responder::flush() {
  stop_answering();
  inbox_.flush();
}

void Responder::abort(const Reason& reason) {
  stop_answering();
  if (inbox_.is_open()) inbox_.complete_with_error(reason);
}

void Responder::halt() {
  stop_answering();
  inbox_.halt();
}

std::string Responder::pending_work() {
  if (message_ != Message::none && qp_.context.state != QpState::error) {
    return fmt::format("a message is incomplete: {} bytes have come, and PSN {:#x} is next",
                       received_, raw(expected_));
  }
  return inbox_.pending_work();
}

}  // namespace hcasim
