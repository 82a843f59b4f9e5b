#pragma once

#include <string>
#include <vector>

#include "model/sim/time.hpp"

namespace hcasim::runner {

/// A quantity over any length of time, in a bounded number of equal intervals. Where they run out,
/// each two become one.
class TimeSeries {
 public:
  static constexpr size_t kMostIntervals = 256;

  /// What stands for an interval.
  enum class Statistic : uint8_t { mean, peak };

  /// The quantity is 0 wherever nothing is added. No span may start before the first.
  void add(Time from, Time to, double level);
  /// Widens the intervals until at most so many have anything in them.
  void smooth(size_t most_used);

  double peak() const;
  /// The sum of level times nanoseconds.
  double integral() const;

  /// An object for page/fabric.js, with times in nanoseconds.
  std::string json(std::string_view name, Statistic statistic) const;

 private:
  struct Interval {
    double integral = 0;
    double peak = 0;
  };

  void widen();
  double mean_at(size_t index) const;

  Time start_ = 0;
  Time end_ = 0;
  Time width_ = 0;
  std::vector<Interval> intervals_;
};

}  // namespace hcasim::runner
