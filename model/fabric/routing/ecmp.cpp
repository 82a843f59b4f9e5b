#include "model/fabric/routing/routing.hpp"

namespace hcasim {
namespace {

/// By a hash of the flow.
class Ecmp final : public Routing {
  uint32_t uplink_for(const Place& at, const Packet& packet, uint32_t /*host*/) override {
    const auto mix = [](uint64_t hash, uint64_t value) {
      hash = (hash ^ value) * 0x9e3779b97f4a7c15;
      return hash ^ hash >> 32;
    };
    const Route& route = packet.route;
    const uint64_t flow = uint64_t{raw(packet.transport.destination)} << 16 | route.udp_source_port;
    // Without the switch's number, all tiers would make the same choice.
    const uint64_t hash = mix(mix(mix(at.number() << 48, route.source), route.destination), flow);
    return (hash >> 32) * at.uplinks() >> 32;
  }
};

}  // namespace

std::unique_ptr<Routing> make_ecmp() { return std::make_unique<Ecmp>(); }

}  // namespace hcasim
