#pragma once

#include <string>

#include "model/queues/send_checks.hpp"
#include "model/queues/send_queue_block.hpp"
#include "model/sim/injected_faults.hpp"
#include "model/transport/dc_initiator.hpp"
#include "model/transport/pause.hpp"

namespace hcasim {

/// The sending half of a QP: takes WQEs (requester_fetch.cpp), turns them into packets
/// (requester.cpp), acknowledgements, responses and silence into progress and retries
/// (requester_responses.cpp), and retires requests in order (requester_completions.cpp).
///
/// Packets are counted from 0 in 64 bits; a PSN is that count plus the first PSN.
class Requester final : public Arbiter::Sender {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    /// The error completion has been made.
    virtual void request_failed() = 0;
    virtual void send_queue_drained() = 0;
  };

  /// Among all requesters of an adapter.
  struct Shared {
    InjectedFaults<Qpn, Syndrome> faults;
    uint32_t last_dc_connection = 0;
    SendQueueBlock* block = nullptr;
  };

  /// `pages` hold the send queue.
  Requester(Endpoint& qp, Owner& owner, Shared& shared, PageMap& pages);
  ~Requester() override { qp_.port.discard(*this); }

  /// The QP has reached RTS for the first time.
  void start();
  /// Sends whatever the QP's state now allows.
  void resume() { ask_for_turn(); }
  /// It may be waiting out a gap that the old rate asked for.
  void follow_new_rate() {
    pause_.cancel();
    retire();
  }
  void ring(const Doorbell& doorbell);
  /// Software has just stored this doorbell. Only with the queue checks.
  void check_doorbell(const Doorbell& doorbell);
  void receive(const Packet& response);
  void packet_left(Psn psn) override;

  /// Completes every request, taken up or just posted, as flushed.
  void flush();
  /// Stops for good, with no completions.
  void halt();

  bool has_started_requests() const { return !requests_.empty() && requests_.front().started; }
  Psn next_psn() const { return psn_of(sent_); }
  /// Whether it has a request that waits neither for a receive nor for a change of state.
  bool is_under_way() const;
  /// Empty if nothing is pending.
  std::string pending_work() const;

 private:
  /// What is kept of a WQE until it completes. The rest is read from the ring again when needed.
  struct Request {
    uint64_t first = 0;
    uint32_t packets = 0;
    uint32_t length = 0;
    uint16_t wqe_index = 0;
    uint8_t opcode = 0;
    Operation operation = Operation::nop;
    bool signaled = false;
    bool started = false;
    bool failed = false;

    uint64_t end() const { return first + packets; }
  };

  struct Loaded {
    WqeBuffer buffer;
    SendWqe wqe;
  };

  // The send queue, or the block that stands in its place.
  void open_in_block();
  bool rung() const { return source_ ? source_->rung() : queue_.rung(); }
  /// Makes the next posted WQE the current one, decoded.
  bool take_wqe(SendQueue::Fetched& fetched);
  WqeRules rules() const;
  Fault decode(Loaded& loaded) const;

  // Sending.
  bool take_turn() override;
  bool load();
  bool fetch_new();
  void time_wqe(bool blueflame);
  uint32_t packets_of(const SendWqe& wqe) const;
  Fault check_lengths(const SendWqe& wqe) const;
  Fault reload(const Request& request, Loaded& loaded);
  bool may_start(const Request& request) const;
  Time earliest_start(const Request& request) const;
  Fault run_locally(const SendWqe& wqe);
  Fault configure_key(const SendWqe& wqe);
  Fault send_segment(const Request& request);
  Fault send_packet(const Request& request);
  /// Hands the port a packet whose payload starts at `offset` of the request.
  void launch(PacketPtr packet, uint64_t offset, size_t size, uint64_t after, bool last);

  // Responses.
  void on_acknowledge(uint64_t packet, AckSyndrome syndrome);
  void on_response_data(uint64_t packet, const Packet& response);
  Fault place_response(const Request& request, uint64_t offset, ConstBytes data,
                       Completion& completion);
  bool acknowledge_until(uint64_t end);
  void note_progress(uint64_t acknowledged);
  void on_rnr_nak(uint8_t timer_code);
  void on_timer();
  void retry();
  void rewind();
  void restart_timer();
  /// Fails the oldest request for what the peer did or did not do. The reason's operands are the
  /// peer, the PSN, `retries` and the time at which the last retry began.
  void blame_peer(Cause cause, uint32_t retries = 0);

  // Completions.
  void retire();
  Completion completion_for(const Request& request) const;
  void pop_request();
  /// The request fails once those before it have completed.
  void fail(Request& request, const Reason& reason);
  /// The same for a fault of the current WQE, which the send engine has found by `found_at`.
  void fail_current(Request& request, const Reason& reason, Time found_at);
  /// Returns false if the oldest request's failure may not be reported yet. `retire` follows then.
  bool reach_failure();
  void forget_requests();

  Psn psn_of(uint64_t packet) const { return first_psn_ + static_cast<uint32_t>(packet); }
  uint64_t packet_of(Psn psn) const { return acknowledged_ + (psn - psn_of(acknowledged_)); }

  const TransportUnits& units_;
  Endpoint& qp_;
  Owner& owner_;
  Shared& shared_;
  SendQueue queue_;
  /// From the first doorbell on, if the slot has a block.
  std::unique_ptr<WqeSource> source_;
  Fifo<Request> requests_;
  /// The request that is being sent, or `requests_.size()` if the next is a new one.
  size_t cursor_ = 0;
  /// That request's WQE, if `loaded_`, and when the send engine has it.
  Loaded current_;
  bool loaded_ = false;
  Time wqe_ready_ = 0;
  /// The newest request does not start before this.
  Time put_off_until_ = 0;
  /// When it has all WQEs so far. One that comes by BlueFlame can be ready before an earlier one.
  Time wqes_ready_ = 0;
  /// When all packets so far are complete.
  Time packets_ready_ = 0;
  Port::Ticket last_ticket_ = 0;
  /// When the last response is in memory, for a fenced request that may send it on.
  Time responses_land_at_ = 0;
  /// The WQE of the oldest request, if `receiving_`, while its response comes in.
  Loaded oldest_;
  bool receiving_ = false;
  /// Why the first request that is marked failed did.
  Reason failure_{};
  std::vector<uint8_t> failed_wqe_;
  /// Set if the send engine found it, which works ahead of the wire.
  std::optional<Time> failure_found_at_;

  Psn first_psn_{};
  /// acknowledged_ <= next_ <= sent_ <= assigned_; `next_` is behind `sent_` during a retry.
  uint64_t acknowledged_ = 0;
  uint64_t next_ = 0;
  uint64_t sent_ = 0;
  uint64_t assigned_ = 0;
  /// A packet before this may be in the send buffer a second time.
  uint64_t resent_until_ = 0;
  uint32_t reads_outstanding_ = 0;

  uint8_t retries_ = 0;
  uint8_t rnr_retries_ = 0;
  /// Has gone back and seen no progress since, so further signs of the same loss are ignored.
  bool retrying_ = false;
  bool waiting_for_receiver_ = false;
  bool halted_ = false;
  /// The last doorbell came before RTS. What it announced is taken up with the next, or flushed.
  bool rung_too_early_ = false;
  /// Packets move the deadline; the timer catches up with it only when it fires.
  Time deadline_ = 0;
  /// Nothing of the present attempt was sent before this.
  Time rewound_at_ = 0;
  Timer retry_timer_;
  Pause pause_;
  DcInitiator dc_;
  std::unique_ptr<SendChecks> checks_;
};

}  // namespace hcasim
