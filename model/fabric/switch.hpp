#pragma once

#include <tsl/robin_map.h>

#include <memory>
#include <vector>

#include "model/profile.hpp"
#include "model/sim/reporter.hpp"
#include "model/wire/link_socket.hpp"

namespace hcasim {

/// A cut-through switch that loses nothing: a port whose buffer is full refuses packets.
/// Multicast goes to every other port.
class Switch : public sc_core::sc_module {
 public:
  Switch(const sc_core::sc_module_name& name, KernelClock& clock, const EventStream& events,
         const LinkProfile& profile, LinkType link, size_t port_count);
  ~Switch() override;

  LinkSocket& port(size_t index);
  /// Sends packets for a LID or a MAC address out of a port.
  void add_route(uint64_t link_address, size_t index) { routes_[link_address] = index; }

 private:
  class Port;

  void forward(Port& input, PacketPtr packet, Arrival arrival);

  Scheduler& scheduler_;
  Reporter reporter_;
  Rate rate_;
  Time latency_;
  Time cable_latency_;
  std::vector<std::unique_ptr<Port>> ports_;
  tsl::robin_map<uint64_t, size_t> routes_;
};

}  // namespace hcasim
