#include <fmt/core.h>

#include <numeric>
#include <random>

#include "runner/perf/test_plan.hpp"

namespace hcasim::runner::perf {
namespace {

/// perftest leaves out its two slowest samples.
constexpr uint32_t kTail = 2;

struct HostPair {
  uint32_t client;
  uint32_t server;
};

std::vector<HostPair> pairs_of(const TestPlan& plan) {
  if (plan.pattern == Pattern::pair) return {{0, plan.hosts - 1}};
  std::vector<uint32_t> servers(plan.hosts);
  if (plan.pattern == Pattern::permutation) {
    // Sattolo's shuffle gives one cycle, so that no host sends to itself.
    std::iota(servers.begin(), servers.end(), 0);
    std::mt19937_64 random(plan.seed);
    for (size_t last = servers.size() - 1; last > 0; --last) {
      std::swap(servers[last], servers[random() % last]);
    }
  }
  std::vector<HostPair> pairs;
  for (uint32_t client = 0; client < plan.hosts; ++client) {
    if (servers[client] != client) pairs.push_back({client, servers[client]});
  }
  return pairs;
}

struct PerfStep : TrafficStep {
  bool no_blueflame = false;

  void declare(Needs& needs) const override { needs.no_blueflame |= no_blueflame; }
};

/// Adds what one perftest process would make: QPs, with a CQ and perhaps an SRQ for each core.
class Process {
 public:
  Process(const TestPlan& plan, Scenario& scenario, uint32_t host, std::string name, bool is_client)
      : plan_(plan), name_(std::move(name)), is_client_(is_client) {
    const Place place = plan.flow.place;
    const Ref on{fmt::format("host{}", host), place};
    const FlowSpec& flow = plan.flow;
    const bool sends = is_client_ || plan.latency;
    const bool receives = flow.takes_receive() && (!is_client_ || plan.latency);
    const uint32_t depth = sends ? *flow.depth : 1;
    const uint32_t receive_depth = receives ? *flow.receive_depth : 1;
    const uint32_t qps_per_core = divide_up(plan.qps, plan.cores);
    const uint32_t entries = qps_per_core * (divide_up(depth, flow.signal_every) + 1) +
                             receive_depth * (plan.use_srq ? 1 : qps_per_core);
    for (uint32_t core = 0; core < plan.cores; ++core) {
      const ObjectSpec shared{fmt::format("{}.{}", name_, core), place, on};
      CqSpec& cq = scenario.cqs.emplace_back(CqSpec{shared});
      cq.cqe = entries;
      cq.channel = plan.events;
      if (!plan.use_srq || !receives) continue;
      SrqSpec& srq = scenario.srqs.emplace_back(SrqSpec{shared});
      srq.max_wr = receive_depth;
      srq.max_sge = 1;
    }
    for (uint32_t index = 0; index < plan.qps; ++index) {
      QpSpec& qp = scenario.qps.emplace_back(QpSpec{{qp_name(index).name, place, on}});
      qp.type = plan.connection;
      qp.cq = {fmt::format("{}.{}", name_, index % plan.cores), place};
      if (plan.use_srq && receives) qp.srq = qp.cq;
      qp.max_send_wr = depth;
      qp.max_recv_wr = receive_depth;
      qp.max_send_sge = flow.sges;
      qp.max_recv_sge = 1;
      qp.max_inline_data = plan.inline_size;
      qp.attributes.mtu = plan.mtu;
      qp.attributes.max_rd_atomic = qp.attributes.max_dest_rd_atomic = plan.outstanding_reads;
    }
  }

  Ref qp_name(uint32_t index) const {
    return {fmt::format("{}.{}", name_, index), plan_.flow.place};
  }

 private:
  const TestPlan& plan_;
  std::string name_;
  bool is_client_;
};

}  // namespace

Scenario TestPlan::scenario(uint32_t size) const {
  Scenario made = bare_scenario(flow.place);
  const auto step = std::make_shared<PerfStep>();
  step->place = flow.place;
  step->ping_pong = latency;
  step->breakdown = breakdown;
  step->drop_slowest = latency ? kTail : 0;
  step->no_blueflame = no_blueflame;
  for (const auto& [from, to] : pairs_of(*this)) {
    const size_t first_qp = made.qps.size();
    const Process client(*this, made, from, fmt::format("client{}", from), true);
    const Process server(*this, made, to, fmt::format("server{}", from), false);
    FlowSpec& added = step->flows.emplace_back(flow);
    added.length = size;
    added.is_inline = size <= inline_size;
    added.sges = std::min(flow.sges, size);
    for (uint32_t index = 0; index < qps; ++index) {
      added.qps.push_back(client.qp_name(index));
      (connection == IBV_QPT_UD ? added.to.emplace_back() : made.qps[first_qp + index].peer) =
          server.qp_name(index);
    }
  }
  made.steps.push_back(step);
  imply_setup(made);
  return made;
}

}  // namespace hcasim::runner::perf
