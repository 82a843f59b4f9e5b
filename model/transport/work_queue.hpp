#pragma once

#include <string>
#include <vector>

#include "model/transport/endpoint.hpp"
#include "model/transport/pending_work.hpp"

namespace hcasim {

/// Anything that software knows by a QP number. Each role overrides what it takes part in.
class WorkQueue : public Endpoint {
 public:
  /// All that firmware makes one from.
  struct Plan {
    const TransportUnits& units;
    Port& port;
    Qpn number;
    QpContext context;
    PageMap pages;
    SharedReceiveQueue* srq;
  };

  void fail(std::optional<EventType> event) final;
  /// Stops for good, with no completions.
  virtual void halt() = 0;

  /// Returns false if it has no send queue, or is in RESET.
  virtual bool ring(const Doorbell& /*doorbell*/) { return false; }
  /// Software has just stored this doorbell. Only with the queue checks.
  virtual void check_doorbell(const Doorbell& /*doorbell*/) {}
  virtual void receive(const Packet& packet) { refuse(packet); }
  virtual void receive_frame(const Packet& frame, const FrameStatus& status);
  /// The packet has met congestion. It is received as well.
  void receive_mark(const Packet& marked);
  void receive_cnp(const Packet& cnp);
  /// An XRC SRQ is being destroyed, perhaps in the middle of a message.
  virtual void lose_srq(Srqn /*srq*/) {}

  virtual void add_pending_work(std::vector<PendingWork>& pending) = 0;
  bool completes_to(Cqn cq) const { return context.send_cq == cq || context.receive_cq == cq; }

  QpCounts counts{};

 protected:
  explicit WorkQueue(Plan plan);

  void enter(QpState state);
  /// Software has asked for the error state.
  void fail_on_request();
  /// Completes all that is posted as flushed.
  virtual void flush() = 0;
  /// Drops a packet that its state or its service has no use for.
  void refuse(const Packet& packet) const;
  /// For a raw queue. Drops the frame and returns false if its state takes none.
  bool admit_frame() const;
  /// Adds nothing for an empty description.
  void add_pending(std::vector<PendingWork>& pending, std::string description,
                   std::optional<Psn> under_way = {}) const;

  /// Its rings.
  PageMap pages_;

 private:
  bool takes_part_with(const Packet& packet) const;

  Time next_cnp_at_ = 0;
};

}  // namespace hcasim
