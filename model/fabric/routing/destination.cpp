#include "model/fabric/routing/routing.hpp"

namespace hcasim {
namespace {

/// D-mod-k, as in OpenSM's routing of fat trees: all packets for a host meet at one top switch.
class DestinationRouting final : public Routing {
  uint32_t uplink_for(const Place& at, const Packet& /*packet*/, uint32_t host) override {
    return host / at.paths_below() % at.uplinks();
  }
};

}  // namespace

std::unique_ptr<Routing> make_destination_routing() {
  return std::make_unique<DestinationRouting>();
}

}  // namespace hcasim
