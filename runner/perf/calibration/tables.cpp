#include <fmt/core.h>

#include "runner/perf/calibration/reports.hpp"

namespace hcasim::runner::perf {
namespace {

constexpr std::string_view kErrorLine = "{:<18} {:>7} {:>9} {:>13} {:>13} {:>13} {:>13} {:>13}\n";

std::string cell(const ErrorSummary& summary, const std::string& kind) {
  if (!summary.contains(kind + "_worst")) return "-";
  return fmt::format("{:.1f} / {:.1f}", summary.at(kind + "_median"), summary.at(kind + "_worst"));
}

std::string error_line(std::string_view title, std::span<const Comparison> comparisons,
                       std::optional<double> offset) {
  const ErrorSummary summary = summarise(comparisons);
  Comparisons bare(comparisons.begin(), comparisons.end());
  for (Comparison& each : bare) each.offset_ns.reset();
  return fmt::format(kErrorLine, title, comparisons.size(),
                     offset ? fmt::format("{:+.0f} ns", *offset) : "-", cell(summary, "latency"),
                     cell(summarise(bare), "latency"), cell(summary, "bandwidth"),
                     cell(summary, "rate"), cell(summary, "doubted"));
}

}  // namespace

std::string figure_table(std::span<const Comparison> comparisons) {
  constexpr std::string_view kLine = "{:<18} {:<10} {:>8} {:<14} {:>9} {:>9} {:>7}  {}";
  const auto line = [&](const auto&... cells) {
    const std::string text = fmt::format(fmt::runtime(kLine), cells...);
    return text.substr(0, text.find_last_not_of(' ') + 1) + '\n';
  };
  std::string text = line("source", "test", "bytes", "figure", "measured", "model", "error", "");
  for (const Comparison& each : comparisons) {
    const Sample& sample = each.sample;
    text += line(each.source->name, each.series->options.test, sample.bytes, name(sample.figure),
                 fmt::format("{:.2f}", sample.value), fmt::format("{:.2f}", each.predicted()),
                 fmt::format("{:+.1f}%", each.error()), each.series->doubt);
  }
  return text;
}

std::string error_table(Comparisons& comparisons) {
  std::string text = "Error of the model in percent, as median / worst:\n" +
                     fmt::format(kErrorLine, "source", "figures", "offset", "latency", "no offset",
                                 "from 64 KiB", "below 64 KiB", "doubted");
  for (const std::span<Comparison> source : by_source(comparisons)) {
    text += error_line(source.front().source->name, source, source.front().offset_ns);
  }
  Comparisons stated = comparisons;
  std::erase_if(stated, [](const Comparison& each) { return each.series->path == Path::unknown; });
  return text + error_line("path stated", stated, {}) + error_line("all", comparisons, {});
}

}  // namespace hcasim::runner::perf
