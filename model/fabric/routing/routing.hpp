#pragma once

#include <memory>

#include "model/sim/policies.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// How one switch chooses among its uplinks. The way down is fixed by the tree.
class Routing {
 public:
  /// What it may know of the switch.
  class Place {
   public:
    virtual ~Place() = default;
    /// Its own in the fabric.
    virtual uint64_t number() const = 0;
    /// Uplinks of a leaf; 1 if this is a leaf.
    virtual uint32_t paths_below() const = 0;
    virtual uint32_t uplinks() const = 0;
    /// What waits to leave by an uplink, in all lanes.
    virtual uint64_t queued_bytes(uint32_t uplink) const = 0;
  };

  virtual ~Routing() = default;
  /// Below `at.uplinks()`, for a packet to `host`. A QP takes packets that overtake as a loss.
  virtual uint32_t uplink_for(const Place& at, const Packet& packet, uint32_t host) = 0;
};

using MakeRouting = std::unique_ptr<Routing>();
/// For `link.routing`.
Policies<MakeRouting>& routings();

MakeRouting make_ecmp;
MakeRouting make_destination_routing;

}  // namespace hcasim
