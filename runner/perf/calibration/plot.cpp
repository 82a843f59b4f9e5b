#include <fmt/core.h>

#include <cmath>

#include "runner/config/scalars.hpp"
#include "runner/output/escape.hpp"
#include "runner/perf/calibration/reports.hpp"

namespace hcasim::runner::perf {
namespace {

constexpr size_t kColumns = 4;
constexpr size_t kPanelWidth = 300;
constexpr size_t kPanelHeight = 220;
constexpr size_t kHeadHeight = 30;
constexpr double kLeft = 48;
constexpr double kRight = 285;
constexpr double kTop = 26;
constexpr double kBottom = 190;

using Panel = std::vector<const Comparison*>;

/// Logarithmic, a little wider than its values.
class Axis {
 public:
  Axis(const std::vector<double>& values, double from, double to)
      : low_(std::ranges::min(values) / kMargin),
        high_(std::ranges::max(values) * kMargin),
        from_(from),
        to_(to) {}

  double at(double value) const {
    return from_ + (to_ - from_) * std::log(value / low_) / std::log(high_ / low_);
  }
  /// Powers of `base`, at most six.
  std::vector<double> ticks(double base) const {
    const double step = std::ceil(std::log(high_ / low_) / std::log(base) / 6);
    std::vector<double> values;
    for (double power = std::ceil(std::log(low_) / std::log(base) / step) * step;
         std::pow(base, power) < high_; power += step) {
      values.push_back(std::pow(base, power));
    }
    return values;
  }
  bool is_wide() const { return high_ > 100 * low_; }

 private:
  static constexpr double kMargin = 1.5;
  double low_, high_, from_, to_;
};

/// Message rates are drawn as bandwidths.
double plotted(const Comparison& each, double value) {
  const bool is_rate = each.sample.figure == Figure::msg_rate_mpps;
  return std::max(is_rate ? value * each.sample.bytes * 8 / 1000 : value, 1e-6);
}

std::string_view colour_of(const TestPlan& plan) {
  if (plan.flow.takes_receive()) return "#d55e00";
  if (plan.flow.is_atomic()) return "#cc79a7";
  return plan.flow.returns_data() ? "#009e73" : "#0072b2";
}

std::string draw_axes(const Axis& across, const Axis& up) {
  std::string svg;
  for (const double bytes : across.ticks(2)) {
    svg += fmt::format(
        R"(<path d="M{0:.0f} {1}V{2}" class="grid"/><text x="{0:.0f}" y="{3}" text-anchor="middle">{4}</text>)",
        across.at(bytes), kTop, kBottom, kBottom + 14, show_size(std::llround(bytes)));
  }
  for (const double value : up.ticks(up.is_wide() ? 10 : 2)) {
    svg += fmt::format(
        R"(<path d="M{1} {0:.0f}H{2}" class="grid"/><text x="{3}" y="{0:.0f}" dy="4" text-anchor="end">{4:g}</text>)",
        up.at(value), kLeft, kRight, kLeft - 4, value);
  }
  return svg;
}

std::string draw(const Panel& panel) {
  std::vector<double> sizes;
  std::vector<double> values;
  for (const Comparison* each : panel) {
    sizes.push_back(each->sample.bytes);
    values.insert(values.end(),
                  {plotted(*each, each->sample.value), plotted(*each, each->predicted())});
  }
  const Axis across(sizes, kLeft, kRight);
  const Axis up(values, kBottom, kTop);
  const Comparison& first = *panel.front();
  std::string svg = draw_axes(across, up) +
                    fmt::format(R"(<text x="{}" y="18" font-weight="bold">{}, {}</text>)", kLeft,
                                escape_xml(first.source->name), first.plan.latency ? "µs" : "Gb/s");
  for (size_t index = 0; index < panel.size(); ++index) {
    const Comparison& each = *panel[index];
    const double x = across.at(each.sample.bytes);
    const double y = up.at(values[2 * index + 1]);
    const bool joined = index != 0 && panel[index - 1]->series == each.series;
    const std::string line =
        joined ? fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", across.at(sizes[index - 1]),
                             up.at(values[2 * index - 1]), x, y)
               : fmt::format("M{:.1f} {:.1f}h12", x - 6, y);
    svg += fmt::format(
        "\n"
        R"(<g stroke="{}" fill="none"><path d="{}"/><circle cx="{:.1f}" cy="{:.1f}" r="2.5"/></g>)",
        colour_of(each.plan), line, x, up.at(values[2 * index]));
  }
  return svg;
}

}  // namespace

std::string plot(Comparisons& comparisons) {
  std::string body;
  size_t count = 0;
  for (const bool latency : {true, false}) {
    for (const std::span<Comparison> source : by_source(comparisons)) {
      Panel panel;
      for (const Comparison& each : source) {
        if (each.plan.latency == latency) panel.push_back(&each);
      }
      if (panel.empty()) continue;
      body +=
          fmt::format("<g transform=\"translate({} {})\">{}</g>\n", count % kColumns * kPanelWidth,
                      kHeadHeight + count / kColumns * kPanelHeight, draw(panel));
      ++count;
    }
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="11">
<style>.grid {{ stroke: #ddd }}</style>
<rect width="100%" height="100%" fill="white"/>
<text x="48" y="20" font-size="13">By message size. Circles: measured. Lines: model, with the source's offset.
<tspan fill="#0072b2">Write</tspan> <tspan fill="#d55e00">Send</tspan> <tspan fill="#009e73">Read</tspan> <tspan fill="#cc79a7">Atomic</tspan></text>
{}</svg>
)",
      kColumns * kPanelWidth, kHeadHeight + divide_up(count, kColumns) * kPanelHeight, body);
}

}  // namespace hcasim::runner::perf
