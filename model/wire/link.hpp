#pragma once

#include "model/sim/time.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// When a packet's first and last bits reach the far end of a cable.
struct Arrival {
  Time head = 0;
  Time tail = 0;
};

/// One end of a cable, as the other end sees it. This is the port slot: whatever implements it can
/// stand between an adapter and the fabric.
class LinkEnd {
 public:
  virtual ~LinkEnd() = default;
  /// Takes the packet; or leaves it, returns false and later calls `resume` on the sender.
  virtual bool offer(PacketPtr& packet, Arrival arrival) = 0;
  /// The other end, which refused a packet, has room again.
  virtual void resume() = 0;
};

}  // namespace hcasim
