#pragma once

#include "firmware_if/mlx5/bar.hpp"
#include "firmware_if/mlx5/ethernet.hpp"
#include "firmware_if/mlx5/umem.hpp"
#include "firmware_if/number_pool.hpp"
#include "model/firmware/port_agent.hpp"
#include "model/port/port.hpp"

namespace hcasim::mlx5 {

/// Objects that only the firmware knows by number. One that another holds on to is busy.
template <class Number, class Object>
struct SharedObjects {
  std::shared_ptr<Object> find(Number number) const {
    const auto found = objects.find(number);
    return found == objects.end() ? nullptr : found->second;
  }
  CommandStatus destroy(Number number) {
    if (!numbers.in_use(number)) return CommandStatus::bad_resource;
    if (objects.at(number).use_count() > 1) return CommandStatus::resource_busy;
    objects.erase(number);
    numbers.release(number);
    return CommandStatus::ok;
  }

  NumberPool<Number> numbers{1, 1U << 16};
  std::map<Number, std::shared_ptr<Object>> objects;
};

/// A flow table, with what its commands say beyond what steering needs.
struct GroupedFlowTable : FlowTable {
  FlowPoint point{};
  uint8_t log_size = 0;
  NumberPool<FlowGroupId> group_ids{0, kMask24};
  std::map<FlowGroupId, FlowGroupContext> groups;
};

/// The firmware's own state. It chooses the numbers of all objects.
struct Resources {
  /// The numbers below it do not count against the limit, which may be lower.
  static constexpr uint32_t kFirstCqn = 0x400;

  Resources(const Limits& limits, Port& port, PortAgent& port_agent)
      : pds(1, 1U << limits.log_max_pds),
        keys(first_key_index(port.identity(), limits), 1U << limits.log_max_keys),
        cqs(kFirstCqn, std::min(kFirstCqn + (1U << limits.log_max_cqs), kMask24 + 1)),
        srqs(0x40, 1U << limits.log_max_srqs),
        qps(first_qpn(port.identity(), limits), 1U << limits.log_max_qps),
        log_max_qps(limits.log_max_qps),
        own_port(&port),
        agent(&port_agent) {}

  Port& port() const { return *own_port; }

  NumberPool<Uar> uars{kFirstUar, kUarEnd};
  NumberPool<Eqn> eqs{0x10, 0x100};
  NumberPool<Xrcdn> xrcds{1, 1U << 16};
  NumberPool<Tdn> transport_domains{1, 1U << 16};
  NumberPool<Pdn> pds;
  NumberPool<KeyIndex> keys;
  NumberPool<Cqn> cqs;
  NumberPool<Srqn> srqs;
  NumberPool<Qpn> qps;
  /// A driver can lower it.
  uint8_t log_max_qps;
  NumberPool<CounterSet> counter_sets{1, 0x100};
  /// What a set has counted beside its present queues.
  std::map<CounterSet, QpCounts> past_counts;
  std::array<RateLimit, rate_table::kEntries> rates{};
  /// A TIS is nothing but its domain.
  SharedObjects<Tisn, Tdn> tises;
  SharedObjects<Tirn, FrameReceiver> tirs;
  SharedObjects<Rqtn, std::vector<Qpn>> queue_tables;
  SharedObjects<FlowTableId, GroupedFlowTable> flow_tables;
  SharedObjects<UmemId, PageMap> umems;
  /// The last number stands for objects that all of them share.
  NumberPool<UserContext> user_contexts{1, 0xffff};
  /// The sizes of the allocations of device memory, by their offsets in the BAR.
  std::map<uint64_t, uint64_t> memic;
  /// Each port of these adapters is a PCI function of its own.
  Port* own_port;
  PortAgent* agent;
};

}  // namespace hcasim::mlx5
