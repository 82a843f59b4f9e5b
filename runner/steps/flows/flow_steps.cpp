#include "runner/steps/flows/flow_steps.hpp"

#include <fmt/core.h>

#include <charconv>
#include <numeric>

#include "runner/scenario/review.hpp"
#include "runner/steps/flows/connections.hpp"
#include "runner/steps/flows/patterns.hpp"

namespace hcasim::runner {
namespace {

/// With no names, all of the scenario's.
std::vector<NodeId> hosts_named(Run& run, const std::vector<Ref>& names) {
  std::vector<NodeId> nodes(names.empty() ? run.objects.hosts.size() : 0);
  std::iota(nodes.begin(), nodes.end(), 0);
  for (const Ref& name : names) {
    const NodeId node = run.objects.hosts[name].node;
    if (std::ranges::count(nodes, node) != 0) {
      refuse(name.place, fmt::format("host '{}' is in the list twice", name.name));
    }
    nodes.push_back(node);
  }
  return nodes;
}

std::vector<NodeId> members_of(Run& run, const CollectiveStep& step) {
  std::vector<NodeId> nodes = hosts_named(run, step.hosts);
  if (nodes.size() < 2) refuse(step.place, "a collective needs at least 2 hosts");
  return nodes;
}

NodeId listed_host(Run& run, const std::string& name, Place place) {
  const Registry<Host>& hosts = run.objects.hosts;
  size_t number = 0;
  const char* const end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data(), end, number);
  if (hosts.find({name}) != nullptr || error != std::errc() || stop != end) {
    return hosts[{name, place}].node;
  }
  if (number >= hosts.size()) {
    refuse(place, fmt::format("there is no host {}: they count from 0 to {}; add more hosts",
                              number, hosts.size() - 1));
  }
  return number;
}

void limit_flows(uint64_t count, Place place) {
  if (count > kMostFlows) {
    refuse(place, fmt::format("{} flows are more than the limit of {}", count, kMostFlows));
  }
}

}  // namespace

void TransferStep::review(Review& review) const {
  for (const FigureBounds& bounds : expect) bounds.review(review);
}

Action TransferStep::prepare(Run& run) const {
  return [this, &run, connections = std::make_shared<Connections>(run, place, plan(run), qp)] {
    const FlowResults results{connections->transfers, connections->run(within)};
    const Figures measured = figures(results);
    report_figures(run, name, measured);
    if (lists_flows) run.result.attachments[kFlowsCsv] = results.csv();
    for (const FigureBounds& bounds : expect) bounds.check(measured);
  };
}

void FlowsStep::review(Review& review) const {
  check();
  TransferStep::review(review);
}

void FlowsStep::check() const {
  const bool draws = sizes || size;
  if (sizes && size) refuse(place, "give either 'sizes' or 'size'");
  if (!draws && list.empty() && file.flows.empty()) {
    refuse(place, "there are no flows; give 'sizes', 'size', 'list' or 'file'");
  }
  const FlowsStep usual;
  if (!draws && (!from.empty() || !to.empty() || load != usual.load || count != usual.count ||
                 scale != usual.scale)) {
    refuse(place,
           "'from', 'to', 'load', 'count' and 'scale' are for drawn flows; add 'sizes' or 'size'");
  }
  if (std::ranges::adjacent_find(classes, std::greater_equal()) != classes.end()) {
    refuse(place, "classes: each size must be above the one before");
  }
  limit_flows((draws ? count : 0) + list.size() + file.flows.size(), place);
}

Transfers FlowsStep::draw(Run& run) const {
  std::vector<NodeId> senders = hosts_named(run, from);
  std::vector<NodeId> receivers = hosts_named(run, to);
  if (receivers.size() == 1) std::erase(senders, receivers.front());
  if (senders.size() == 1) std::erase(receivers, senders.front());
  if (senders.empty()) refuse(place, "flows need at least 2 hosts");
  const auto capacity_of = [&run](const std::vector<NodeId>& hosts) {
    double gbps = 0;
    for (const NodeId host : hosts)
      gbps += run.profile().link.host_cable(run.scenario.link, host).gbps;
    return gbps;
  };
  const SizeDistribution distribution = sizes ? *sizes : SizeDistribution(*size);
  const Arrivals arrivals{distribution, scale,
                          load * std::min(capacity_of(senders), capacity_of(receivers)), count,
                          run.scenario.seed};
  Transfers transfers = arrivals.draw(senders, receivers);
  if (transfers.back().start >= type::kLongestTime) {
    refuse(place, fmt::format("the flows would take more than {} s to arrive; raise the load",
                              type::kLongestTime / kSecond));
  }
  return transfers;
}

Transfers FlowsStep::plan(Run& run) const {
  Transfers transfers;
  for (const auto* flows : {&list, &file.flows}) {
    for (const ListedFlow& flow : *flows) {
      transfers.push_back({listed_host(run, flow.from, flow.place),
                           listed_host(run, flow.to, flow.place), flow.size, flow.at,
                           flow.priority});
      if (transfers.back().from == transfers.back().to) {
        refuse(flow.place, "the flow goes from a host to itself; name another");
      }
    }
  }
  if (sizes || size) std::ranges::move(draw(run), std::back_inserter(transfers));
  return transfers;
}

Transfers AllToAllStep::plan(Run& run) const {
  const std::vector<NodeId> members = members_of(run, *this);
  limit_flows(members.size() * (members.size() - 1), place);
  return all_to_all(members, size);
}

Figures AllToAllStep::figures(const FlowResults& results) const {
  const Transfers& all = results.transfers;
  const auto others =
      static_cast<double>(std::ranges::count(all, all.front().from, &Transfer::from));
  Figures figures =
      results.of_collective(static_cast<double>(size) * (others + 1), others / (others + 1));
  std::ranges::copy_if(results.of_flows({}), std::back_inserter(figures),
                       [](const Measurement& each) { return each.name.starts_with("fct_"); });
  return figures;
}

Transfers AllReduceStep::plan(Run& run) const {
  return ring_all_reduce(members_of(run, *this), size);
}

Figures AllReduceStep::figures(const FlowResults& results) const {
  const auto members = static_cast<double>(results.transfers.size());
  return results.of_collective(static_cast<double>(size), 2 * (members - 1) / members);
}

}  // namespace hcasim::runner
