#include "runner/steps/flows/flow_figures.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "runner/config/scalars.hpp"

namespace hcasim::runner {
namespace {

double in_microseconds(Time time) { return static_cast<double>(time) / kMicrosecond; }

/// The completion times and slowdowns of some flows.
class FlowSample {
 public:
  void add(const TransferTimes& times) {
    fcts_.push_back(in_microseconds(times.taken));
    slowdowns_.push_back(times.slowdown());
  }

  void report(const std::string& prefix, Figures& figures) {
    if (fcts_.empty()) return;
    figures.push_back({prefix + "flows", static_cast<double>(fcts_.size())});
    summarise(fcts_, prefix + "fct", "_us", figures);
    summarise(slowdowns_, prefix + "slowdown", "", figures);
  }

 private:
  static void summarise(std::vector<double>& values, std::string_view name, std::string_view unit,
                        Figures& figures) {
    std::ranges::sort(values);
    const auto add = [&](std::string_view part, double value) {
      figures.push_back({fmt::format("{}_{}{}", name, part, unit), value});
    };
    const auto nearest_rank = [&](size_t percent) {
      return values[divide_up(values.size() * percent, size_t{100}) - 1];
    };
    add("avg",
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()));
    add("50", nearest_rank(50));
    add("99", nearest_rank(99));
  }

  std::vector<double> fcts_;
  std::vector<double> slowdowns_;
};

}  // namespace

std::string size_class_name(std::span<const uint64_t> limits, size_t index) {
  return index < limits.size() ? "upto_" + show_size(limits[index])
                               : "over_" + show_size(limits.back());
}

Time FlowResults::span() const {
  Time first = kNever;
  Time last = 0;
  for (size_t index = 0; index < transfers.size(); ++index) {
    first = std::min(first, transfers[index].start);
    last = std::max(last, transfers[index].start + times[index].taken);
  }
  return last - first;
}

Figures FlowResults::of_flows(std::span<const uint64_t> class_limits) const {
  double bytes = 0;
  FlowSample all;
  std::vector<FlowSample> classes(class_limits.size() + 1);
  for (size_t index = 0; index < transfers.size(); ++index) {
    const uint64_t size = transfers[index].bytes;
    bytes += static_cast<double>(size);
    all.add(times[index]);
    classes[std::ranges::lower_bound(class_limits, size) - class_limits.begin()].add(times[index]);
  }
  const double microseconds = in_microseconds(span());
  Figures figures{{"time_us", microseconds}, {"bw_gbps", bytes * 8 / 1e3 / microseconds}};
  all.report("", figures);
  for (size_t index = 0; index < classes.size() && !class_limits.empty(); ++index) {
    classes[index].report(size_class_name(class_limits, index) + '_', figures);
  }
  return figures;
}

Figures FlowResults::of_collective(double bytes, double bus_share) const {
  std::map<NodeId, TransferTimes> by_sender;
  for (size_t index = 0; index < transfers.size(); ++index) {
    TransferTimes& host = by_sender[transfers[index].from];
    host.on_wire += times[index].on_wire;
    host.round_trip = std::max(host.round_trip, times[index].round_trip);
  }
  Time ideal = 0;
  for (const auto& [node, host] : by_sender) ideal = std::max(ideal, host.ideal());
  const double microseconds = in_microseconds(span());
  const double gbps = bytes * 8 / 1e3 / microseconds;
  return {{"time_us", microseconds},
          {"algbw_gbps", gbps},
          {"busbw_gbps", gbps * bus_share},
          {"slowdown", microseconds / in_microseconds(ideal)}};
}

std::string FlowResults::csv() const {
  std::string text = "flow,from,to,bytes,start_us,fct_us,ideal_us,slowdown\n";
  for (size_t index = 0; index < transfers.size(); ++index) {
    const Transfer& transfer = transfers[index];
    text += fmt::format("{},{},{},{},{:.3f},{:.3f},{:.3f},{:.4f}\n", index + 1, transfer.from,
                        transfer.to, transfer.bytes, in_microseconds(transfer.start),
                        in_microseconds(times[index].taken), in_microseconds(times[index].ideal()),
                        times[index].slowdown());
  }
  return text;
}

}  // namespace hcasim::runner
