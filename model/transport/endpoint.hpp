#pragma once

#include "model/congestion/rate_limiter.hpp"
#include "model/port/port.hpp"
#include "model/transport/units.hpp"

namespace hcasim {

/// What a requester or a responder works for: one end of a connection, or a datagram service.
class Endpoint {
 public:
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  virtual ~Endpoint() = default;

  /// Moves to the error state, raises the event if one is given, and flushes.
  virtual void fail(std::optional<EventType> event) = 0;

  bool reliable() const { return is_reliable(context.service); }
  bool receiving() const {
    return context.state != QpState::reset && context.state != QpState::init &&
           context.state != QpState::error;
  }
  bool flushes_sends() const {
    return context.state == QpState::error || context.state == QpState::sq_error;
  }
  uint32_t mtu() const { return 1U << context.log_mtu; }
  uint32_t packets_for(uint32_t length) const {
    return length == 0 ? 1 : ((length - 1) >> context.log_mtu) + 1;
  }
  /// As its datagrams give it.
  Qpn source_number() const {
    if (context.role == QpRole::plain) return number;
    return context.role == QpRole::subnet_management ? kSubnetQpn : kGeneralServicesQpn;
  }
  Accessor accessor() const { return {context.pd, number}; }
  const Recipient& recipient() const { return recipient_; }

  Lane lane() const { return port.lane_of(route_); }
  /// Null until something limits its rate.
  RateLimiter* limiter() const { return limiter_.get(); }

  /// A packet addressed to the peer.
  PacketPtr make_packet(size_t payload_size) const {
    PacketPtr packet = hcasim::make_packet(route_, payload_size);
    packet->sender = number;
    packet->transport.service = context.service;
    packet->transport.destination = context.remote_qpn;
    return packet;
  }

  void count(Count what) {
    ++counts_.of(what);
    ++port.counts.of(what);
  }
  void count_refusal(Cause cause);
  void complete_with_error(Cqn cq, Completion& completion, Reason reason,
                           std::vector<uint8_t> wqe = {});

  const TransportUnits& units;
  Port& port;
  const Qpn number;
  QpContext context;
  /// Null unless its receives come from there.
  SharedReceiveQueue* const srq;

 protected:
  /// `counts` are those that software reads under this number.
  Endpoint(const TransportUnits& shared_units, Port& own_port, Qpn qpn, const QpContext& created,
           SharedReceiveQueue* shared_queue, QpCounts& counts)
      : units(shared_units),
        port(own_port),
        number(qpn),
        context(created),
        srq(shared_queue),
        recipient_{qpn},
        counts_(counts) {}

  RateLimiter& need_limiter() {
    if (!limiter_)
      limiter_ =
          std::make_unique<RateLimiter>(units.scheduler, units.reporter, number, port.gbps());
    return *limiter_;
  }

  std::unique_ptr<RateLimiter> limiter_;
  Route route_;
  Recipient recipient_;
  /// For receives and for sends: software has asked for the error state, and none is flushed yet.
  std::array<bool, 2> awaits_first_flush_{};

 private:
  QpCounts& counts_;
};

}  // namespace hcasim
