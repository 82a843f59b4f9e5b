#include "runner/steps/traffic/figures.hpp"

#include <fmt/core.h>

#include "runner/engine/run.hpp"
#include "runner/scenario/review.hpp"
#include "runner/steps/traffic/statistics.hpp"

namespace hcasim::runner {

void FigureBounds::review(Review& review) const {
  if (max && min > max) refuse(place, name + ": 'min' is above 'max'; swap them");
  if (max || min > 0) return;
  review.pointless(place, name + ": any value would do; give 'max', or a 'min' above 0");
}

void FigureBounds::check(const Figures& figures) const {
  const auto figure = std::ranges::find(figures, name, &Measurement::name);
  if (figure == figures.end()) {
    std::vector<std::string_view> known;
    for (const Measurement& each : figures) known.push_back(each.name);
    refuse(place, unknown_name("figure", name, known));
  }
  if (name == "bw_peak_gbps" && figure->value == 0) {
    refuse(place, fmt::format("bw_peak_gbps: it is measured only for one flow from one "
                              "core, of at most {} messages; bound 'bw_gbps'",
                              PeakRate::kMostMessages));
  }
  const bool low = min && figure->value < *min;
  const bool high = max && figure->value > *max;
  if (!low && !high) return;
  throw Failure(place, fmt::format("{}: expected at {} {}, got {:.6g}", name,
                                   low ? "least" : "most", low ? *min : *max, figure->value));
}

const Table& bounds_keys() {
  static const Table table = Keys<FigureBounds>("bounds", "What a figure must lie between.")
                                 .key("min", &FigureBounds::min, type::real(0, 1e18), "At least")
                                 .key("max", &FigureBounds::max, type::real(0, 1e18), "At most");
  return table;
}

void report_figures(Run& run, const std::string& prefix, const Figures& figures) {
  Figures& all = run.result.measurements;
  std::string text;
  for (const auto& [figure, value] : figures) {
    const std::string name = prefix.empty() ? figure : fmt::format("{}_{}", prefix, figure);
    std::erase_if(all, [&](const Measurement& earlier) { return earlier.name == name; });
    all.push_back({name, value});
    text += fmt::format("{}{} {:.6g}", text.empty() ? "" : "\n", name, value);
  }
  if (run.transcript) run.transcript.detail("figures", text);
}

}  // namespace hcasim::runner
