#pragma once

#include "model/sim/callback.hpp"
#include "runner/testbed/testbed.hpp"

namespace hcasim::runner {

/// A thread that sits in ibv_get_cq_event, and acknowledges each event. The events are handed to
/// that call in memory: through the descriptor, one would cost more than ten messages do.
class EventWaiter {
 public:
  /// `woken` is called from the interrupt handler, so it must leave the adapter alone.
  EventWaiter(Testbed& testbed, ibv_comp_channel* channel, Callback<> woken);
  EventWaiter(const EventWaiter&) = delete;
  EventWaiter& operator=(const EventWaiter&) = delete;
  ~EventWaiter() { testbed_.set_reader(channel_, nullptr); }

 private:
  Testbed& testbed_;
  ibv_comp_channel* channel_;
};

}  // namespace hcasim::runner
