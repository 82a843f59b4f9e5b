#pragma once

#include "model/transport/endpoint.hpp"
#include "model/transport/pause.hpp"

namespace hcasim {

/// What a reliable responder sends back, kept in the order of the requests.
class Responses final : public Arbiter::Sender {
 public:
  /// `read_failed` is given the PSN of a response whose memory could not be read.
  Responses(Endpoint& qp, Callback<Psn, const Reason&> read_failed);
  ~Responses() override { qp_.port.discard(*this); }

  void start() { start_in(qp_.lane()); }
  void acknowledge(Psn psn, uint32_t msn, AckSyndrome syndrome = {});
  /// A NAK after which the QP fails, with `event` if one is given. Earlier reads are answered
  /// first. With `Nak::none` it fails in silence.
  void refuse(Psn psn, uint32_t msn, Nak nak, std::optional<EventType> event);
  /// Memory is not read before `earliest`.
  void answer_read(const Transport& request, Accessor accessor, uint32_t msn, Time earliest,
                   bool duplicate);
  /// Without what it found, this and all behind it wait for `finish_atomic`.
  void answer_atomic(Psn psn, uint32_t msn, std::optional<uint64_t> found, bool duplicate);
  void finish_atomic(Psn psn, uint64_t found, Time ready);

  /// The requester has gone back to `psn`: what is queued from there on will be asked for again.
  void cancel_from(Psn psn);
  void halt();
  /// Reads and atomics that are not answered yet, without duplicates.
  uint32_t outstanding() const { return outstanding_; }

 private:
  struct Response {
    PacketType type = PacketType::acknowledge;
    Psn psn{};
    uint32_t msn = 0;
    AckSyndrome syndrome;
    bool counted = false;
    /// kNever while an atomic waits for its result.
    Time ready = 0;
    // A fatal NAK.
    bool fatal = false;
    std::optional<EventType> event;
    // A read; `type` is read_response_first until its first packet is sent.
    Accessor accessor{};
    uint32_t key = 0;
    uint64_t address = 0;
    uint32_t remaining = 0;
    // An atomic.
    uint64_t found = 0;
  };

  Time acknowledgement_time() const;
  void add(const Response& response);
  bool take_turn() override;
  PacketPtr make_packet(const Response& response, size_t size) const;
  void send_header_only(const Response& response);
  /// Returns true once the read is answered in full.
  bool send_read_packet(Response& read);

  const TransportUnits& units_;
  Endpoint& qp_;
  Callback<Psn, const Reason&> read_failed_;
  Fifo<Response> queued_;
  uint32_t outstanding_ = 0;
  /// The port's ticket for the last packet in its buffer, which no acknowledgement may overtake.
  Port::Ticket last_ticket_ = 0;
  Pause pause_;
};

}  // namespace hcasim
