#include "model/transport/responses.hpp"

namespace hcasim {

Responses::Responses(Endpoint& qp, Callback<Psn, const Reason&> read_failed)
    : Sender(qp.port.arbiter),
      units_(qp.units),
      qp_(qp),
      read_failed_(read_failed),
      pause_(units_.scheduler, Callback<>::to<&Responses::ask_for_turn>(this)) {}

inline Time Responses::acknowledgement_time() const {
  const PayloadWrites& writes = units_.memory.writes();
  return units_.timing.acknowledge(writes.lands_at(), writes.memory_delay());
}

void Responses::acknowledge(Psn psn, uint32_t msn, AckSyndrome syndrome) {
  const Response response{
      .psn = psn, .msn = msn, .syndrome = syndrome, .ready = acknowledgement_time()};
  if (queued_.empty() && !pause_.extend_to(units_.timing.put_off(Jitter::Place::acknowledgement)) &&
      qp_.port.has_left(last_ticket_)) [[likely]] {
    return qp_.port.send_urgent(make_packet(response, 0), response.ready);
  }
  // An earlier ACK that is still queued says nothing that this one does not.
  if (!queued_.empty() && queued_.back().type == PacketType::acknowledge &&
      queued_.back().syndrome.kind == AckSyndrome::Kind::ack && psn - queued_.back().psn >= 0) {
    queued_.pop_back();
  }
  add(response);
}

void Responses::refuse(Psn psn, uint32_t msn, Nak nak, std::optional<EventType> event) {
  const Response response{.psn = psn,
                          .msn = msn,
                          .syndrome = {AckSyndrome::Kind::nak, raw(nak)},
                          .ready = acknowledgement_time(),
                          .fatal = true,
                          .event = event};
  if (!queued_.empty()) return add(response);
  send_header_only(response);
  qp_.fail(event);
}

void Responses::answer_read(const Transport& request, Accessor accessor, uint32_t msn,
                            Time earliest, bool duplicate) {
  add({.type = PacketType::read_response_first,
       .psn = request.psn,
       .msn = msn,
       .counted = !duplicate,
       .ready = std::max(earliest, units_.timing.put_off(Jitter::Place::read)),
       .accessor = accessor,
       .key = request.remote_key,
       .address = request.remote_address,
       .remaining = request.dma_length});
}

void Responses::answer_atomic(Psn psn, uint32_t msn, std::optional<uint64_t> found,
                              bool duplicate) {
  add({.type = PacketType::atomic_acknowledge,
       .psn = psn,
       .msn = msn,
       .counted = !duplicate,
       .ready = found ? 0 : kNever,
       .found = found.value_or(0)});
}

void Responses::finish_atomic(Psn psn, uint64_t found, Time ready) {
  for (size_t i = 0; i < queued_.size(); ++i) {
    Response& response = queued_[i];
    if (response.ready != kNever || response.psn != psn) continue;
    response.found = found;
    response.ready = ready;
    return ask_for_turn();
  }
}

void Responses::cancel_from(Psn psn) {
  for (; !queued_.empty(); queued_.pop_back()) {
    const Response& last = queued_.back();
    if ((last.psn + qp_.packets_for(last.remaining)) - psn <= 0) break;
    if (last.counted) --outstanding_;
  }
}

void Responses::halt() {
  queued_.clear();
  outstanding_ = 0;
  pause_.cancel();
}

void Responses::add(const Response& response) {
  queued_.push(response);
  if (response.counted) ++outstanding_;
  ask_for_turn();
}

bool Responses::take_turn() {
  if (queued_.empty() || pause_.lasts()) return false;
  Response& response = queued_.front();
  // An ACK waits in the port, or later ones could take its place for ever.
  if (response.type != PacketType::acknowledge &&
      (response.ready == kNever || pause_.extend_to(response.ready)))
    return false;
  if (response.type == PacketType::acknowledge || response.type == PacketType::atomic_acknowledge) {
    send_header_only(response);
  } else if (pause_.wait_for(qp_.limiter())) {
    return false;
  } else if (!send_read_packet(response)) {
    return !queued_.empty();
  }
  const Response done = queued_.take();
  if (done.counted) --outstanding_;
  if (done.fatal) qp_.fail(done.event);
  return !queued_.empty();
}

PacketPtr Responses::make_packet(const Response& response, size_t size) const {
  PacketPtr packet = qp_.make_packet(size);
  Transport& header = packet->transport;
  header.type = response.type;
  header.psn = response.psn;
  header.msn = response.msn & kMask24;
  header.ack = response.syndrome;
  header.swap_or_add = response.found;
  return packet;
}

void Responses::send_header_only(const Response& response) {
  if (response.fatal && response.syndrome.value == raw(Nak::none)) return;
  // A NAK tells the peer why its QP has failed, so it leaves even if this one is destroyed.
  last_ticket_ =
      qp_.port.send(make_packet(response, 0), std::max(units_.scheduler.now(), response.ready),
                    response.fatal ? nullptr : this);
}

bool Responses::send_read_packet(Response& read) {
  using enum PacketType;
  const uint32_t size = std::min(qp_.mtu(), read.remaining);
  const bool first = read.type == read_response_first;
  const bool last = size == read.remaining;
  if (last) read.type = first ? read_response_only : read_response_last;
  PacketPtr packet = make_packet(read, size);
  if (size != 0) {
    // Checked for each packet: the region can go away in the middle of a read.
    const KeyAccess access{read.key, read.address, read.remaining, Access::remote_read};
    if (const Fault fault = units_.memory.read(access, read.accessor, packet->payload)) {
      const Psn psn = read.psn;
      halt();
      read_failed_(psn, *fault);
      return false;
    }
  }
  const Time ready = units_.timing.build_read_response(qp_.number, first, size);
  pause_.follow(qp_.limiter(), qp_.context.path, *packet);
  last_ticket_ = qp_.port.send(std::move(packet), ready, this);
  read.type = read_response_middle;
  read.psn = read.psn + 1;
  read.address += size;
  read.remaining -= size;
  return last;
}

}  // namespace hcasim
