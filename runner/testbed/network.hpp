#pragma once

#include <functional>
#include <memory>

#include "runner/testbed/address_plan.hpp"

namespace sc_core {
class sc_module;
}

namespace hcasim {
class Adapter;
class KernelClock;
class LinkSocket;
}  // namespace hcasim

namespace hcasim::runner {

/// A testbed's adapters, each in a host, with their cables and switches, elaborated.
class Network {
 public:
  /// Makes the host of an adapter, and binds it to the adapter's PCI sockets.
  using MakeHost = std::function<std::unique_ptr<sc_core::sc_module>(NodeId, Adapter&)>;

  /// A further device, at a port of an Ethernet switch.
  struct Station {
    Mac address;
    std::function<std::unique_ptr<sc_core::sc_module>(KernelClock&, LinkSocket& switch_port)> make;
  };

  /// `spec` must outlive this.
  Network(const TestbedSpec& spec, EventStream& events, const MakeHost& make_host,
          const std::optional<Station>& station = {});
  ~Network();

  /// Ends the set-up: time zero is now.
  void start_clock();

  Scheduler& scheduler();
  const AddressPlan& addresses() const { return addresses_; }
  AdapterControls& adapter(NodeId host);
  std::vector<SwitchCounts> switch_counters() const;
  /// See KeyTable::offset_of.
  std::optional<uint64_t> offset_of(NodeId host, uint32_t key, uint64_t address) const;

 private:
  struct Modules;

  AddressPlan addresses_;
  std::unique_ptr<Modules> modules_;
};

}  // namespace hcasim::runner
