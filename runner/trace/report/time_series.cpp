#include "runner/trace/report/time_series.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runner/output/escape.hpp"
#include "runner/trace/report/nanoseconds.hpp"

namespace hcasim::runner {

void TimeSeries::add(Time from, Time to, double level) {
  if (to <= from || level == 0) return;
  if (intervals_.empty()) {
    constexpr Time kWidestFirstInterval = 100 * kNanosecond;
    start_ = from;
    width_ = std::min(to - from, kWidestFirstInterval);
  }
  end_ = std::max(end_, to);
  while ((end_ - 1 - start_) / width_ >= kMostIntervals) widen();
  intervals_.resize((end_ - 1 - start_) / width_ + 1);
  for (size_t index = (from - start_) / width_; from < to; ++index) {
    const Time until = std::min(to, start_ + (index + 1) * width_);
    Interval& interval = intervals_[index];
    interval.integral += level * nanoseconds(until - from);
    interval.peak = std::max(interval.peak, level);
    from = until;
  }
}

void TimeSeries::widen() {
  std::vector<Interval> wider((intervals_.size() + 1) / 2);
  for (size_t index = 0; index < intervals_.size(); ++index) {
    Interval& both = wider[index / 2];
    both.integral += intervals_[index].integral;
    both.peak = std::max(both.peak, intervals_[index].peak);
  }
  intervals_ = std::move(wider);
  width_ *= 2;
}

void TimeSeries::smooth(size_t most_used) {
  const auto used = [&] {
    return intervals_.size() - std::ranges::count(intervals_, 0.0, &Interval::peak);
  };
  while (used() > std::max<size_t>(most_used, 1)) widen();
}

double TimeSeries::peak() const {
  return intervals_.empty() ? 0 : std::ranges::max(intervals_, {}, &Interval::peak).peak;
}

double TimeSeries::integral() const {
  double sum = 0;
  for (const Interval& interval : intervals_) sum += interval.integral;
  return sum;
}

double TimeSeries::mean_at(size_t index) const {
  const Time length = std::min(width_, end_ - start_ - index * width_);
  const double integral = intervals_[index].integral;
  if (length == width_ || index == 0) return integral / nanoseconds(length);
  // The last interval may be a sliver with one packet in it, which alone would be a spike.
  return (intervals_[index - 1].integral + integral) / nanoseconds(width_ + length);
}

std::string TimeSeries::json(std::string_view name, Statistic statistic) const {
  std::vector<double> values;
  for (size_t index = 0; index < intervals_.size(); ++index) {
    values.push_back(statistic == Statistic::peak ? intervals_[index].peak : mean_at(index));
  }
  return fmt::format(
      R"({{"name":{},"start":{},"end":{},"step":{},"integral":{},"values":[{:.4g}]}})",
      json_string(name), nanoseconds(start_), nanoseconds(end_), nanoseconds(width_), integral(),
      fmt::join(values, ","));
}

}  // namespace hcasim::runner
