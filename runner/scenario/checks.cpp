#include "runner/scenario/checks.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace hcasim::runner {

void check_names(const Scenario& scenario, const Reading& reading) {
  std::map<std::string_view, std::set<std::string_view>> declared;
  const auto declare = [&](std::string_view what, const auto& specs) {
    for (const auto& spec : specs) declared[what].insert(spec.name);
  };
  declare("host", scenario.hosts);
  declare("CQ", scenario.cqs);
  declare("SRQ", scenario.srqs);
  for (const auto* what : {"QP", "QP or group"}) declare(what, scenario.qps);
  for (const auto* what : {"group", "QP or group"}) declare(what, scenario.groups);
  for (const auto* what : {"buffer", "buffer or window"}) declare(what, scenario.buffers);
  for (const auto* what : {"window", "buffer or window"}) declare(what, scenario.windows);
  declare("flow", scenario.flows);
  for (const auto& [what, ref] : reading.uses) {
    const auto& known = declared[what];
    if (!known.contains(ref.name)) {
      refuse(ref.place, unknown_name(what, ref.name, {known.begin(), known.end()}));
    }
  }
}

void check_hosts(const Scenario& scenario) {
  const size_t count = scenario.hosts.size();
  if (count == 0)
    refuse(scenario.place, "the scenario has no host; add some 'qps', or a 'host_count'");
  if (count > kMaxHosts) {
    refuse(scenario.place, fmt::format("{} hosts are more than the limit of {}", count, kMaxHosts));
  }
  if (scenario.fabric == Topology::direct && count != 2) {
    refuse(scenario.place, fmt::format("fabric: a direct cable joins 2 hosts, not {}", count));
  }
  for (const QpSpec& qp : scenario.qps) {
    if (qp.type == kQptDct && !qp.srq) {
      refuse(qp.place, fmt::format("QP '{}' is a dct, which needs an 'srq'", qp.name));
    }
    if (scenario.link != LinkType::ethernet && qp.type == IBV_QPT_RAW_PACKET && !qp.later) {
      refuse(qp.place, fmt::format("QP '{}' is raw_packet, which needs 'link: ethernet'", qp.name));
    }
  }
  for (const HostSpec& host : scenario.hosts) {
    if (scenario.link != LinkType::ethernet && !host.vlans.empty()) {
      refuse(scenario.place,
             fmt::format("host '{}' uses a VLAN, which needs 'link: ethernet'", host.name));
    }
  }
}

void check_queues(const Scenario& scenario) {
  // No adapter makes a larger one, and the verb's own refusal says so better.
  constexpr uint32_t kLargestQueue = 1 << 22;
  uint64_t entries = 0;
  const auto count = [&](const ObjectSpec& queue, uint32_t size) {
    if (!queue.later && size <= kLargestQueue) entries += size;
    if (entries <= kMaxQueueEntries) return;
    refuse(queue.place, fmt::format("with '{}', the queues have more than {} entries in all",
                                    queue.name, kMaxQueueEntries));
  };
  for (const CqSpec& cq : scenario.cqs) count(cq, cq.cqe);
  for (const SrqSpec& srq : scenario.srqs) count(srq, srq.max_wr);
  for (const QpSpec& qp : scenario.qps) count(qp, qp.max_send_wr + (qp.srq ? 0 : qp.max_recv_wr));
}

void check_caches(const Scenario& scenario, const AdapterProfile& profile) {
  const CacheProfile& cache = profile.cache;
  const uint64_t each = uint64_t{cache.qp_contexts} + cache.keys + cache.translations;
  if (each * scenario.hosts.size() <= kMaxCacheEntries) return;
  refuse(scenario.place, fmt::format("{} hosts with caches of {} entries have more than {} in all",
                                     scenario.hosts.size(), each, kMaxCacheEntries));
}

}  // namespace hcasim::runner
