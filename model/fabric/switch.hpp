#pragma once

#include <deque>
#include <vector>

#include "model/fabric/routing/routing.hpp"
#include "model/fabric/switch_agent.hpp"
#include "model/fabric/switch_port.hpp"

namespace hcasim {

/// Finds each packet's outputs. Its ports do the rest.
class Switch : public sc_core::sc_module, SwitchPort::Crossbar, Routing::Place {
 public:
  /// The hosts that lie behind a port.
  struct Hosts {
    uint32_t first = 0;
    uint32_t count = 1;
  };

  struct Position {
    FabricPort::Tier tier = FabricPort::Tier::leaf;
    uint16_t index = 0;
    /// See Routing::Place.
    uint64_t number = 0;
    uint32_t paths_below = 1;
  };

  Switch(const sc_core::sc_module_name& name, FabricRules& rules, Position position);

  /// Downlinks lead to equal numbers of hosts, and are added in the hosts' order.
  /// What is for everyone goes out of the ports that `flood`, which must form a tree.
  LinkSocket& add_downlink(Hosts hosts, bool flood, const Cable& cable);
  /// Packets for all other hosts take the one of these that `link.routing` chooses.
  LinkSocket& add_uplink(bool flood, const Cable& cable);

  const std::deque<SwitchPort>& ports() const override { return ports_; }

 private:
  SwitchPort& add_port(bool flood, const Cable& cable);
  void forward(SwitchPort& input, PacketPtr packet, Arrival arrival) override;
  SwitchPort* uplink_for(const Packet& packet, uint32_t host);
  /// Returns false if the packet takes the route that the fabric was built with.
  bool forward_as_managed(SwitchPort& input, PacketPtr& packet, Arrival arrival);
  void stalled(const SwitchPort& output, Lane lane) override;

  uint64_t number() const override { return position_.number; }
  uint32_t paths_below() const override { return position_.paths_below; }
  uint32_t uplinks() const override { return uplinks_.size(); }
  uint64_t queued_bytes(uint32_t uplink) const override {
    return uplinks_.at(uplink)->queued_bytes();
  }

  FabricRules& rules_;
  Position position_;
  /// Made when a subnet manager first speaks to the switch.
  std::unique_ptr<SwitchAgent> agent_;
  std::unique_ptr<Routing> routing_;
  Hosts first_downlink_;
  std::vector<SwitchPort*> downlinks_;
  std::vector<SwitchPort*> uplinks_;
  std::vector<SwitchPort*> flooded_;
  std::deque<SwitchPort> ports_;
};

}  // namespace hcasim
