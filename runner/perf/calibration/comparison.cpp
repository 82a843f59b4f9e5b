#include "runner/perf/calibration/comparison.hpp"

#include <fmt/core.h>

#include "runner/input_error.hpp"
#include "runner/perf/perf.hpp"

namespace hcasim::runner::perf {
namespace {

constexpr uint32_t kLeastOfBandwidth = 64 << 10;
constexpr uint32_t kLongestShortMessage = 4096;

/// The model has no noise: a latency needs only the samples that perftest drops and a few more, and
/// a bandwidth enough bytes to hide the start.
uint64_t iterations_for(const Sample& sample) {
  if (is_latency(sample.figure)) return sample.bytes > kLeastOfBandwidth ? 3 : 8;
  return std::clamp<uint64_t>((16 << 20) / sample.bytes, 2, 1000);
}

TestPlan plan_for(const Series& series, const Sample& sample) {
  Options options = series.options;
  options.size = std::to_string(sample.bytes);
  if (series.path == Path::loopback) options.hosts = "1";
  if (series.path == Path::switches) options.fabric = "switch";
  try {
    TestPlan plan(options);
    plan.flow.count = std::max<uint64_t>(plan.flow.list, iterations_for(sample) / plan.qps + 1);
    return plan;
  } catch (const InputError& error) {
    refuse(series.place, error.what());
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

double Comparison::unknown_crossings() const {
  if (!plan.latency || series->path == Path::direct || series->path == Path::loopback) return 0;
  return plan.flow.returns_data() ? 2 : 1;
}

std::string_view Comparison::kind() const {
  if (!series->doubt.empty()) return "doubted";
  if (plan.latency) return "latency";
  return sample.bytes >= kLeastOfBandwidth ? "bandwidth" : "rate";
}

Comparisons plan_comparisons(std::span<const Source> sources) {
  Comparisons comparisons;
  for (const Source& source : sources) {
    for (const Series& series : source.series) {
      for (const Sample& sample : series.samples) {
        comparisons.push_back({&source, &series, sample, plan_for(series, sample)});
      }
    }
  }
  return comparisons;
}

void simulate(std::span<Comparison> comparisons) {
  std::vector<Point> points;
  for (const Comparison& each : comparisons)
    points.push_back({&each.plan, each.plan.sizes.front()});
  measure(points, [&](size_t index, const Row& row) {
    comparisons[index].model = row.at(std::string(name(comparisons[index].sample.figure)));
  });
}

std::vector<std::span<Comparison>> by_source(Comparisons& comparisons) {
  std::vector<std::span<Comparison>> groups;
  for (auto first = comparisons.begin(); first != comparisons.end();) {
    const auto end = std::find_if(first, comparisons.end(), [&](const Comparison& each) {
      return each.source != first->source;
    });
    groups.emplace_back(std::exchange(first, end), end);
  }
  return groups;
}

void fit_offset(std::span<Comparison> comparisons) {
  std::vector<double> gaps;
  for (const Comparison& each : comparisons) {
    if (each.unknown_crossings() == 0 || each.sample.bytes > kLongestShortMessage) continue;
    gaps.push_back((each.sample.value - each.model) * 1000 / each.unknown_crossings());
  }
  if (gaps.empty()) return;
  const double offset = median(gaps);
  for (Comparison& each : comparisons) each.offset_ns = offset;
}

ErrorSummary summarise(std::span<const Comparison> comparisons) {
  std::map<std::string_view, std::vector<double>> errors;
  for (const Comparison& each : comparisons) errors[each.kind()].push_back(std::abs(each.error()));
  ErrorSummary summary;
  for (const auto& [kind, sizes] : errors) {
    summary[fmt::format("{}_median", kind)] = median(sizes);
    summary[fmt::format("{}_worst", kind)] = std::ranges::max(sizes);
  }
  return summary;
}

}  // namespace hcasim::runner::perf
