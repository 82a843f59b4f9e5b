#include "model/transport/responses.hpp"

#include "model/device/device.hpp"

namespace hcasim {

Responses::Responses(Device& device, QueuePair& qp)
    : Sender(device.arbiter),
      device_(device),
      qp_(qp),
      gap_(device.scheduler, Callback<>::to<&Responses::ask_for_turn>(this)) {}

void Responses::acknowledge(Psn psn, uint32_t msn, AckSyndrome syndrome) {
  const Response response{.psn = psn, .msn = msn, .syndrome = syndrome};
  if (queued_.empty() && device_.port.has_left(last_ticket_)) [[likely]] {
    return device_.port.send_urgent(make_packet(response, 0));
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
                          .fatal = true,
                          .event = event};
  if (!queued_.empty()) return add(response);
  send_header_only(response);
  qp_.fail(event);
}

void Responses::answer_read(const Transport& request, Accessor accessor, uint32_t msn,
                            bool duplicate) {
  add({.type = PacketType::read_response_first,
       .psn = request.psn,
       .msn = msn,
       .counted = !duplicate,
       .accessor = accessor,
       .key = request.remote_key,
       .address = request.remote_address,
       .remaining = request.dma_length});
}

void Responses::answer_atomic(Psn psn, uint32_t msn, uint64_t found, Time ready, bool duplicate) {
  add({.type = PacketType::atomic_acknowledge,
       .psn = psn,
       .msn = msn,
       .counted = !duplicate,
       .found = found,
       .ready = ready});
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
  gap_.cancel();
}

void Responses::add(const Response& response) {
  queued_.push(response);
  if (response.counted) ++outstanding_;
  ask_for_turn();
}

bool Responses::take_turn() {
  if (queued_.empty() || gap_.lasts()) return false;
  Response& response = queued_.front();
  if (response.type == PacketType::acknowledge || response.type == PacketType::atomic_acknowledge) {
    send_header_only(response);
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
  last_ticket_ =
      device_.port.send(make_packet(response, 0), std::max(device_.now(), response.ready));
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
    MemoryRef memory;
    Fault fault = device_.keys.resolve(
        {read.key, read.address, read.remaining, Access::remote_read}, read.accessor, memory);
    if (!fault &&
        !device_.dma.read(*memory.pages, memory.offset, packet->payload, DmaPurpose::payload)) {
      fault = {Cause::remote_read_bus_fault, {0, read.key}};
    }
    if (fault) {
      const Psn psn = read.psn;
      halt();
      qp_.responder->refuse(psn, *fault, false);
      return false;
    }
  }
  const Time ready = device_.timing.build_read_response(qp_.number, first, size);
  gap_.start(qp_.context.path, *packet);
  last_ticket_ = device_.port.send(std::move(packet), ready);
  read.type = read_response_middle;
  read.psn = read.psn + 1;
  read.address += size;
  read.remaining -= size;
  return last;
}

}  // namespace hcasim
