#pragma once

#include "firmware_if/formats/eqe.hpp"
#include "model/device/arbiter.hpp"
#include "model/device/key_table.hpp"
#include "model/transport/static_rate.hpp"

namespace hcasim {

class QueuePair;

/// What a reliable responder sends back, kept in the order of the requests.
class Responses final : public Arbiter::Sender {
 public:
  Responses(Device& device, QueuePair& qp);

  void acknowledge(Psn psn, uint32_t msn, AckSyndrome syndrome = {});
  /// A NAK after which the QP fails, with `event` if one is given. Earlier reads are answered
  /// first.
  void refuse(Psn psn, uint32_t msn, Nak nak, std::optional<EventType> event);
  void answer_read(const Transport& request, Accessor accessor, uint32_t msn, bool duplicate);
  void answer_atomic(Psn psn, uint32_t msn, uint64_t found, Time ready, bool duplicate);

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
    Time ready = 0;
  };

  void add(const Response& response);
  bool take_turn() override;
  PacketPtr make_packet(const Response& response, size_t size) const;
  void send_header_only(const Response& response);
  /// Returns true once the read is answered in full.
  bool send_read_packet(Response& read);

  Device& device_;
  QueuePair& qp_;
  Fifo<Response> queued_;
  uint32_t outstanding_ = 0;
  /// The port's ticket for the last packet in its buffer, which no acknowledgement may overtake.
  uint64_t last_ticket_ = 0;
  StaticRateGap gap_;
};

}  // namespace hcasim
