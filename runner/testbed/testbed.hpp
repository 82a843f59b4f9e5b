#pragma once

#include <infiniband/verbs.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/device/controls.hpp"
#include "model/fabric/switch_counts.hpp"
#include "model/fabric/topology.hpp"
#include "model/profile/profile.hpp"
#include "model/sim/events.hpp"
#include "model/sim/scheduler.hpp"
#include "model/wire/link.hpp"

namespace hcasim {
class Device;
}

namespace hcasim::runner {

/// An IPv4 address has 12 bits for the VLAN and 12 for the host.
inline constexpr size_t kMaxHosts = 4094;

struct HostSpec {
  std::string name;
  /// On Ethernet, each gets addresses in the GID table, as a VLAN interface would.
  std::vector<uint16_t> vlans;
  /// On InfiniBand, the port has 2^lmc LIDs.
  uint8_t lmc = 0;
  /// No two pages are neighbours on the bus, so that every page boundary splits a transfer.
  bool fragmented_memory = false;
  /// Its address outside any VLAN, instead of the one that follows from its place.
  std::optional<uint32_t> ipv4;
};

/// Sits in the cable between an adapter and the fabric.
class CableTap {
 public:
  virtual ~CableTap() = default;
  /// The tap is given what lies on either side, and returns what each side talks to instead.
  struct Ends {
    LinkEnd* adapter_side;
    LinkEnd* fabric_side;
  };
  virtual Ends splice(Scheduler& scheduler, LinkEnd& adapter, LinkEnd& fabric) = 0;
  /// It takes the adapter's packets in place of the wire.
  virtual bool is_far_end() const { return false; }
};

struct TestbedSpec {
  AdapterProfile profile;
  LinkType link = LinkType::infiniband;
  Topology topology = Topology::one_switch;
  /// A host's place here is its `NodeId`.
  std::vector<HostSpec> hosts;
  /// The first byte of the hosts' IPv4 addresses.
  uint8_t ipv4_network = 10;
  /// The adapters vary, by the seed, the delays that the specification leaves open.
  bool jitter = false;
  uint64_t seed = 1;
  /// The taps for a host's cable, nearest the adapter first. They must outlive the testbed.
  std::function<std::vector<CableTap*>(NodeId)> taps;
  /// Called before the scheduler ends, also if the testbed could not be built.
  std::function<void()> on_end;
  /// Called for each adapter before its driver starts, to put other blocks in its slots.
  std::function<void(NodeId, Device&)> customise;
  /// For some hosts: where the adapter's events go instead. It must outlive the testbed.
  std::map<NodeId, const EventStream*> diverted_events;
};

/// Which of a port's addresses to use on Ethernet.
enum class RoceVersion : uint8_t { v1, v2_ipv4, v2_ipv6 };

/// Hosts with adapters on a fabric, each opened by this process through the stock libibverbs.
/// Doorbells follow by themselves from ibv_post_send and ibv_req_notify_cq. Simulated time passes
/// only in `scheduler()`, in `wait`, and in verbs that need firmware commands.
/// SystemC has one simulation at a time, so only one testbed may exist.
class Testbed {
 public:
  Testbed(TestbedSpec spec, EventStream& events);
  ~Testbed();

  /// Ends the set-up: time zero is now.
  void start_clock();

  const TestbedSpec& spec() const;
  Scheduler& scheduler();
  ibv_context* context(NodeId host);
  AdapterControls& adapter(NodeId host);
  /// Of every port of every switch.
  std::vector<SwitchCounts> switch_counters() const;
  PortIdentity identity(NodeId host) const;
  /// Nothing if the port has no such address. On InfiniBand there is only index 0.
  std::optional<uint8_t> gid_index(NodeId host, RoceVersion version,
                                   std::optional<uint16_t> vlan) const;

  /// Lets time pass until a CQE or an EQE becomes visible on any host (`stopped`), nothing more
  /// can happen, or `limit` is reached. It does not stop for a host that has its own MemoryWatch.
  Scheduler::Outcome wait(Time limit = kNever);

  /// The adapter's number for a CQ, as events give it.
  Cqn number_of(ibv_cq* cq);
  Srqn number_of(ibv_srq* srq);
  /// The ring in this process's memory, without the side effects of the direct verbs.
  Bytes ring_of(ibv_cq* cq);

  /// See shim::EventFile::set_reader.
  void set_reader(ibv_comp_channel* channel, std::function<void(ConstBytes)> reader);

  /// Forwards every doorbell that was written other than through the two calls above.
  void collect_doorbells(NodeId host);
  /// Writes to the UAR page of this QP, at `offset` from its start; on mlx4 the BlueFlame page
  /// follows at 0x1000.
  void write_doorbell(ibv_qp* qp, uint32_t offset, ConstBytes data);
  /// The IOMMU refuses from now on the mappings that touch this memory, though it is registered.
  void revoke_dma(NodeId host, ConstBytes memory);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace hcasim::runner
