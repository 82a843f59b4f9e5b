#include "runner/perf/flow_table.hpp"

#include <fmt/core.h>

#include "runner/perf/table.hpp"

namespace hcasim::runner::perf {
namespace {

std::string class_line(const Row& row, std::string_view label, const std::string& prefix) {
  if (!row.contains(prefix + "flows")) return "";
  const auto at = [&](const char* figure) { return row.at(prefix + figure); };
  return fmt::format(" {:<14}{:>7.0f}{:>12.2f}{:>12.2f}{:>12.2f}{:>11.2f}{:>9.2f}{:>9.2f}\n", label,
                     at("flows"), at("fct_avg_us"), at("fct_50_us"), at("fct_99_us"),
                     at("slowdown_avg"), at("slowdown_50"), at("slowdown_99"));
}

}  // namespace

std::string FlowTable::head() const {
  const Platform& platform = plan_.platform;
  constexpr std::array kTitles{"Flows", "All-to-all", "Ring all-reduce"};
  const std::string columns =
      plan_.kind == FlowPlan::Kind::flows
          ? fmt::format("{:22}{:>36}{:>29}\n {:<14}{:>7}{:>12}{:>12}{:>12}{:>11}{:>9}{:>9}\n", "",
                        "completion time[usec]", "slowdown", "size", "#flows", "average", "median",
                        "99%", "average", "median", "99%")
          : fmt::format(" {:<12}{:>14}{:>18}{:>18}{:>12}\n", "#bytes", "time[usec]",
                        "algbw[Gb/sec]", "busbw[Gb/sec]", "slowdown");
  return fmt::format("{0} {1} on {2}, {3}, MTU {4}\n {5}\n{0}{6}", ResultTable::foot(),
                     kTitles[raw(plan_.kind)], platform.profile.name,
                     platform.link == LinkType::ethernet ? "Ethernet" : "InfiniBand",
                     platform.mtu_bytes(), platform.describe(), columns);
}

std::string FlowTable::line(const Row& row) const {
  if (plan_.kind != FlowPlan::Kind::flows) {
    return fmt::format(" {:<12.0f}{:>14.2f}{:>18.2f}{:>18.2f}{:>12.2f}\n", row.at("bytes"),
                       row.at("time_us"), row.at("algbw_gbps"), row.at("busbw_gbps"),
                       row.at("slowdown"));
  }
  std::string text;
  for (size_t index = 0; index <= plan_.flows.classes.size(); ++index) {
    const std::string name = size_class_name(plan_.flows.classes, index);
    const std::string label =
        (name.starts_with("upto") ? "up to " : "over ") + name.substr(name.find('_') + 1);
    text += class_line(row, label, name + '_');
  }
  return text + class_line(row, "all", "") +
         fmt::format("   {:.2f} Gb/sec over {:.2f} usec\n", row.at("bw_gbps"), row.at("time_us"));
}

}  // namespace hcasim::runner::perf
