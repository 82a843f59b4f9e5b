#pragma once

#include "model/sim/events.hpp"
#include "model/sim/scheduler.hpp"

namespace hcasim {

/// Emits one module's events.
class Reporter {
 public:
  Reporter(const Scheduler& scheduler, const EventStream& events, NodeId node)
      : scheduler_(scheduler), events_(events), node_(node) {}

  NodeId node() const { return node_; }

  template <class Kind>
  bool wants() const {
    return events_.wants<Kind>();
  }

  template <class Kind>
  [[gnu::always_inline]] void emit(const Kind& event) const {
    if (wants<Kind>()) [[unlikely]] {
      events_.emit(scheduler_.elapsed(), node_, event);
    }
  }

  [[gnu::cold, gnu::noinline]] void drop(Qpn qpn, const Reason& reason,
                                         std::optional<PacketOrigin> origin = {}) const {
    emit(ReasonEvent{ReasonEvent::Effect::drop, qpn, 0, reason, {}, origin});
  }

 private:
  const Scheduler& scheduler_;
  const EventStream& events_;
  NodeId node_;
};

}  // namespace hcasim
