#include "runner/testbed/network.hpp"

#include <fmt/core.h>

#include "model/adapter.hpp"
#include "model/device/device.hpp"
#include "model/fabric/fabric.hpp"
#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

/// How far the model runs ahead of the SystemC kernel, which has no other process to serve here.
constexpr Time kQuantum = 10 * kMillisecond;

struct Node {
  Node(KernelClock& clock, const EventStream& events, const TestbedSpec& spec, NodeId id,
       const PortIdentity& identity)
      : adapter(fmt::format("adapter{}", id).c_str(), clock, events, id, spec.profile, identity) {}

  std::unique_ptr<sc_core::sc_module> host;
  Adapter adapter;
};

/// Passes everything on to an end that is known only later.
struct Coupling final : LinkEnd {
  bool offer(PacketPtr& packet, Arrival arrival) override { return next->offer(packet, arrival); }
  void resume() override { next->resume(); }
  LinkEnd* next = nullptr;
};

void check_cables(const TestbedSpec& spec) {
  for (const CableProfile& cable : spec.profile.link.cables) {
    if (spec.topology == Topology::direct)
      throw InputError("link.cables is for cables to a switch; choose a fabric that has one");
    if (cable.host >= spec.hosts.size()) {
      throw InputError(fmt::format("link.cables names host {}, but the hosts are numbered 0 to {}",
                                   cable.host, spec.hosts.size() - 1));
    }
  }
}

}  // namespace

struct Network::Modules {
  ~Modules() {
    if (on_end) on_end();
  }

  void splice(Adapter& adapter, const std::vector<CableTap*>& taps) {
    if (taps.empty()) return;
    // Each tap sends outwards to a coupling, which the next tap or else the socket is joined to.
    Coupling& first = *couplings.emplace_back(std::make_unique<Coupling>());
    Coupling* outwards = &first;
    LinkEnd* inwards = &adapter.port_end();
    for (CableTap* tap : taps) {
      Coupling& beyond = *couplings.emplace_back(std::make_unique<Coupling>());
      const CableTap::Ends ends = tap->splice(clock.scheduler(), *inwards, beyond);
      std::exchange(outwards, &beyond)->next = ends.adapter_side;
      inwards = ends.fabric_side;
    }
    outwards->next = &adapter.port;
    adapter.splice(first, *inwards);
  }

  void lay_cables(const TestbedSpec& spec, const AddressPlan& addresses, const EventStream& events,
                  const std::optional<Station>& further) {
    check_cables(spec);
    if (spec.topology == Topology::direct) {
      if (nodes.size() != 2)
        throw InputError("a direct cable joins two hosts; use a switch for any other number");
      for (const uint16_t id : {0, 1})
        nodes[1 - id]->adapter.device().port(1).far_host = FabricPort{.index = id};
      return nodes[0]->adapter.port.bind(nodes[1]->adapter.port);
    }
    fabric.emplace("fabric", clock, events, spec.profile.link, spec.link, spec.topology,
                   nodes.size() + (further ? 1 : 0));
    if (const uint32_t ratio = spec.profile.link.oversubscription;
        ratio > 1 && spec.topology != Topology::one_switch && fabric->has_one_leaf()) {
      throw InputError(fmt::format(
          "with link.oversubscription {}, one leaf holds all {} hosts and no uplink is used; "
          "lower it, or add hosts",
          ratio, nodes.size()));
    }
    fabric->seed(spec.seed);
    for (NodeId id = 0; id < nodes.size(); ++id) {
      nodes[id]->adapter.port.bind(fabric->port(id));
      for (const uint64_t address : addresses.link_addresses(id)) fabric->add_route(address, id);
    }
    if (!further) return;
    station = further->make(clock, fabric->port(nodes.size()));
    fabric->add_route(raw(further->address), nodes.size());
  }

  std::function<void()> on_end;
  KernelClock clock{"clock"};
  std::vector<std::unique_ptr<Coupling>> couplings;
  std::vector<std::unique_ptr<Node>> nodes;
  std::unique_ptr<sc_core::sc_module> station;
  std::optional<Fabric> fabric;
};

Network::Network(const TestbedSpec& spec, EventStream& events, const MakeHost& make_host,
                 const std::optional<Station>& station)
    : addresses_(spec), modules_(std::make_unique<Modules>()) {
  modules_->on_end = spec.on_end;
  scheduler().set_origin(Scheduler::kLateOrigin);
  for (NodeId id = 0; id < spec.hosts.size(); ++id) {
    const auto diverted = spec.diverted_events.find(id);
    const EventStream& own = diverted != spec.diverted_events.end() ? *diverted->second : events;
    Node& node = *modules_->nodes.emplace_back(
        std::make_unique<Node>(modules_->clock, own, spec, id, addresses_.identity(id)));
    node.host = make_host(id, node.adapter);
    if (spec.jitter) node.adapter.device().start_jitter(spec.seed, id);
    if (spec.customise) spec.customise(id, node.adapter.device());
    if (spec.taps) modules_->splice(node.adapter, spec.taps(id));
  }
  modules_->lay_cables(spec, addresses_, events, station);
  modules_->clock.let_scheduler_drive(kQuantum);
}

Network::~Network() = default;

void Network::start_clock() {
  // What is due at time zero is part of the run.
  scheduler().advance_to(scheduler().origin() - 1);
  scheduler().skip_to(scheduler().origin());
}

Scheduler& Network::scheduler() { return modules_->clock.scheduler(); }

std::optional<uint64_t> Network::offset_of(NodeId host, uint32_t key, uint64_t address) const {
  return modules_->nodes.at(host)->adapter.device().keys().offset_of(key, address);
}

std::vector<SwitchCounts> Network::switch_counters() const {
  return modules_->fabric ? modules_->fabric->counts() : std::vector<SwitchCounts>{};
}

AdapterControls& Network::adapter(NodeId host) {
  return modules_->nodes.at(host)->adapter.controls();
}

}  // namespace hcasim::runner
