#include "firmware_if/copy_bytes.hpp"
#include "model/transport/requester.hpp"
#include "model/transport/retry_times.hpp"
#include "model/wire/atomics.hpp"
#include "model/wire/drops.hpp"

namespace hcasim {

void Requester::receive(const Packet& response) {
  const uint64_t packet = packet_of(response.transport.psn);
  if (packet < acknowledged_ || packet >= sent_) [[unlikely]] {
    // A duplicate is no fault.
    if (const Psn psn = response.transport.psn; psn - next_psn() >= 0)
      report_drop(units_.reporter, response,
                  {Cause::unasked_response, {raw(psn), raw(next_psn())}});
    return;
  }
  if (response.transport.type == PacketType::acknowledge) {
    return on_acknowledge(packet, response.transport.ack);
  }
  on_response_data(packet, response);
}

void Requester::packet_left(Psn psn) {
  // On the unreliable transports, a packet is done when it has left.
  if (!qp_.reliable()) acknowledged_ = packet_of(psn) + 1;
  retire();
}

void Requester::on_acknowledge(uint64_t packet, AckSyndrome syndrome) {
  const bool positive = syndrome.kind == AckSyndrome::Kind::ack;
  if (!acknowledge_until(positive ? packet + 1 : packet) || positive) return;
  if (syndrome.kind == AckSyndrome::Kind::rnr_nak) return on_rnr_nak(syndrome.value);
  switch (Nak{syndrome.value}) {
    case Nak::sequence:
      qp_.count(Count::sequence_nak);
      if (!retrying_) retry();
      return;
    case Nak::invalid_request: return blame_peer(Cause::peer_invalid_request);
    case Nak::access: return blame_peer(Cause::peer_access_error);
    default: return blame_peer(Cause::peer_operation_error);
  }
}

void Requester::on_response_data(uint64_t packet, const Packet& response) {
  if (!acknowledge_until(packet)) return;
  Request& request = requests_.front();
  const Transport& header = response.transport;
  const uint64_t offset = (packet - request.first) << qp_.context.log_mtu;

  const bool atomic = header.type == PacketType::atomic_acknowledge;
  std::array<uint8_t, sizeof header.swap_or_add> found{};
  const ConstBytes data =
      atomic ? atomic_reply(header.swap_or_add, request.length, found) : response.payload;
  const bool fits =
      atomic ? is_atomic(request.operation)
             : request.operation == Operation::read &&
                   traits(header.type).has(PacketTraits::kLast) == (packet + 1 == request.end());
  if (!fits) {
    return fail(request,
                {Cause::bad_response,
                 {wire_opcode(header.service, header.type), raw(header.psn), data.size()}});
  }
  if (const uint64_t due = std::min<uint64_t>(qp_.mtu(), request.length - offset);
      data.size() != due) {
    return fail(request, {Cause::response_length, {data.size(), due, raw(header.psn)}});
  }

  Completion completion = completion_for(request);
  if (const Fault fault = place_response(request, offset, data, completion))
    return fail(request, *fault);
  note_progress(packet + 1);
  if (acknowledged_ != request.end()) return;
  // Completed here, since the completion may carry the data.
  if (request.signaled) units_.completions.complete(qp_.context.send_cq, completion);
  pop_request();
  retire();
}

Fault Requester::place_response(const Request& request, uint64_t offset, ConstBytes data,
                                Completion& completion) {
  if (data.empty()) return std::nullopt;
  if (request.signaled && request.length <= qp_.context.requester_scatter) {
    completion.scattered = data.size();
    copy_bytes(data, completion.payload);
    // Only on its way to a buffer is an atomic's reply turned to the host's order, as UCX knows.
    if (is_atomic(request.operation) && data.size() == sizeof(uint64_t)) {
      uint64_t found = 0;
      std::memcpy(&found, data.data(), sizeof found);
      be64(0).set(completion.payload, found);
      units_.reporter.emit(AtomicInCqeEvent{qp_.number});
    }
    return std::nullopt;
  }
  if (!std::exchange(receiving_, true)) {
    if (Fault fault = reload(request, oldest_)) return fault;
  }
  const Fault fault =
      units_.memory.scatter(qp_.accessor(), qp_.recipient(), Memory::Taker::requester,
                            oldest_.wqe.data, offset, data, offset + data.size() == request.length);
  responses_land_at_ = units_.memory.writes().readable_at();
  return fault;
}

/// The peer has everything before `end`. Returns true if the packet at `end`, if one was sent, now
/// belongs to the oldest request; false if a response went missing before it, or the QP has failed.
bool Requester::acknowledge_until(uint64_t end) {
  uint64_t reached = end;
  for (size_t i = 0; i < requests_.size() && requests_[i].first < end; ++i) {
    if (returns_data(requests_[i].operation)) {
      reached = std::max(acknowledged_, requests_[i].first);
      break;
    }
  }
  if (reached != acknowledged_) {
    note_progress(reached);
    retire();
    if (qp_.flushes_sends()) return false;
  }
  if (reached != end && !retrying_) {
    qp_.count(Count::implied_nak);
    retry();
  }
  return reached == end;
}

void Requester::note_progress(uint64_t acknowledged) {
  acknowledged_ = acknowledged;
  next_ = std::max(next_, acknowledged);
  retries_ = rnr_retries_ = 0;
  retrying_ = false;
  // A late answer can follow an RNR NAK that a duplicate drew.
  if (std::exchange(waiting_for_receiver_, false)) retry_timer_.cancel();
  if (acknowledged_ == sent_) return retry_timer_.cancel();
  restart_timer();
}

void Requester::on_rnr_nak(uint8_t timer_code) {
  qp_.count(Count::rnr_nak);
  if (waiting_for_receiver_) return;
  const uint8_t allowed = qp_.context.rnr_retry;
  const bool endless = allowed == kEndlessRnrRetry;
  if (!endless && rnr_retries_++ == allowed)
    return blame_peer(Cause::rnr_retries_exceeded, allowed);
  retries_ = 0;
  waiting_for_receiver_ = true;
  rewind();
  const Time due = units_.scheduler.now() + rnr_delay(timer_code);
  if (endless) return retry_timer_.set_endless(due);
  retry_timer_.set(due);
}

void Requester::on_timer() {
  if (std::exchange(waiting_for_receiver_, false)) return ask_for_turn();
  if (units_.scheduler.now() < deadline_) return retry_timer_.set(deadline_);
  qp_.count(Count::ack_timeout);
  retry();
}

void Requester::retry() {
  if (waiting_for_receiver_) return;
  const uint8_t allowed = qp_.context.retry_count;
  if (retries_++ == allowed) return blame_peer(Cause::retries_exceeded, allowed);
  rewind();
  ask_for_turn();
}

/// Go-back-N: everything from the oldest unacknowledged packet on is sent again.
void Requester::rewind() {
  cursor_ = 0;
  loaded_ = false;
  next_ = acknowledged_;
  resent_until_ = sent_;
  retrying_ = true;
  rewound_at_ = units_.scheduler.elapsed();
}

void Requester::restart_timer() {
  const Time timeout =
      ack_timeout(qp_.context.ack_timeout, units_.profile.pipeline.min_ack_timeout, retries_ > 0);
  if (timeout == 0) return;
  deadline_ = units_.scheduler.now() + timeout;
  // Behind a slow bus, a request could otherwise time out before it has been fetched.
  if (deadline_ <= packets_ready_) deadline_ = packets_ready_ + timeout;
  if (!retry_timer_.pending()) retry_timer_.set(deadline_);
}

void Requester::blame_peer(Cause cause, uint32_t retries) {
  fail(requests_.front(),
       {cause, {raw(qp_.context.remote_qpn), raw(psn_of(acknowledged_)), retries, rewound_at_}});
}

}  // namespace hcasim
