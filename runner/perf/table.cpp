#include "runner/perf/table.hpp"

#include <fmt/format.h>

namespace hcasim::runner::perf {
namespace {

constexpr double kMibPerGbit = 1e9 / 8 / (1 << 20);

std::string stages(const Row& row) {
  std::string text;
  for (const char* stage : {"post", "fetch", "gather", "network", "completion"}) {
    const auto found = row.find(fmt::format("stage_{}_ns", stage));
    if (found != row.end()) text += fmt::format("  {} {:.0f}", stage, found->second);
  }
  return text.empty() ? text : fmt::format("   stages[nsec]:{}\n", text);
}

std::string latencies(const Row& row) {
  return fmt::format(
      " {:<7} {}          {:<7.2f}        {:<7.2f}      {:<7.2f}  \t       {:<7.2f}     "
      "\t{:<7.2f}\t\t{:<7.2f} \t\t{:<7.2f}\n",
      static_cast<uint64_t>(row.at("bytes")), static_cast<uint64_t>(row.at("iterations")),
      row.at("t_min_us"), row.at("t_max_us"), row.at("t_typical_us"), row.at("t_avg_us"),
      row.at("t_stdev_us"), row.at("t_99_us"), row.at("t_99_9_us"));
}

}  // namespace

std::string ResultTable::foot() { return std::string(87, '-') + '\n'; }

std::string ResultTable::title() const {
  std::string verb = plan_.flow.opcode == IBV_WR_RDMA_READ ? "RDMA_Read" : "RDMA_Write";
  if (plan_.flow.takes_receive()) verb = "Send";
  if (plan_.flow.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) verb = "Atomic FETCH_AND_ADD";
  if (plan_.flow.opcode == IBV_WR_ATOMIC_CMP_AND_SWP) verb = "Atomic CMP_AND_SWAP";
  const bool both_ways =
      !plan_.latency && plan_.hosts == 2 && plan_.pattern == Pattern::permutation;
  return fmt::format("{:20}{} {}{}{} Test\n", "", verb, both_ways ? "Bidirectional " : "",
                     plan_.flow.list > 1 ? "Post List " : "", plan_.latency ? "Latency" : "BW");
}

std::string ResultTable::set_up() const {
  const FlowSpec& flow = plan_.flow;
  std::string text;
  const auto add = [&](std::string_view label, const auto& value) {
    text += fmt::format(" {:<16}: {}\n", label, value);
  };
  const char* connection = plan_.connection == IBV_QPT_RC ? "RC" : "UC";
  if (plan_.connection == IBV_QPT_UD) connection = "UD";
  add("Dual-port", "OFF\t\tDevice         : " + plan_.profile.name);
  add("Number of qps", fmt::format("{}\t\tTransport type : IB", plan_.qps));
  add("Connection type",
      fmt::format("{}\t\tUsing SRQ      : {}", connection, plan_.use_srq ? "ON" : "OFF"));
  add("TX depth", *flow.depth);
  if (flow.list > 1) add("Post List", flow.list);
  if (flow.takes_receive()) add("RX depth", *flow.receive_depth);
  if (!plan_.latency) add("CQ Moderation", flow.signal_every);
  add("Mtu", fmt::format("{}[B]", plan_.mtu_bytes()));
  add("Link type", plan_.link == LinkType::ethernet ? "Ethernet" : "IB");
  if (flow.returns_data()) {
    add("Outstand reads", plan_.outstanding_reads);
  } else {
    add("Max inline data", fmt::format("{}[B]", plan_.inline_size));
  }
  add("Simulated", plan_.describe());
  return text;
}

std::string ResultTable::head() const {
  const std::string columns =
      plan_.latency
          ? " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    "
            "t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] \n"
          : fmt::format(
                " #bytes     #iterations    BW peak[{0}/sec]    BW average[{0}/sec]   "
                "MsgRate[Mpps]\n",
                in_gbits_ ? "Gb" : "MiB");
  return foot() + title() + set_up() + foot() + columns;
}

std::string ResultTable::bandwidths(const Row& row) const {
  const double unit = in_gbits_ ? 1 : kMibPerGbit;
  std::string text =
      fmt::format(" {:<7}    {:<10}       {:<7.2f}            {:<7.2f}\t\t     {:<7.6f}\n",
                  static_cast<uint64_t>(row.at("bytes")), static_cast<uint64_t>(row.at("messages")),
                  row.at("bw_peak_gbps") * unit, row.at("bw_gbps") * unit, row.at("msg_rate_mpps"));
  if (plan_.hosts > 2) {
    text += fmt::format("   each flow: {:.2f} to {:.2f}\n", row.at("flow_min_gbps") * unit,
                        row.at("flow_max_gbps") * unit);
  }
  if (row.at("lost") != 0) text += fmt::format("   lost: {:.0f} messages\n", row.at("lost"));
  return text;
}

std::string ResultTable::line(const Row& row) const {
  return (plan_.latency ? latencies(row) : bandwidths(row)) + stages(row);
}

}  // namespace hcasim::runner::perf
