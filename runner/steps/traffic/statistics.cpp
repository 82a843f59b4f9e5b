#include "runner/steps/traffic/statistics.hpp"

#include <cmath>

namespace hcasim::runner {

double Latencies::microseconds_at(uint64_t rank) const {
  rank = std::min(rank, count_ - 1);
  auto bin = bins_.begin();
  for (; rank >= bin->count; ++bin) rank -= bin->count;
  return bin->mean_us();
}

void Latencies::report(uint64_t drop_slowest, Figures& figures) const {
  if (count_ == 0) return;
  const uint64_t kept = count_ - std::min(drop_slowest, count_ - 1);
  const double least = microseconds_at(0);
  double excess = 0;
  double squares = 0;
  uint64_t left = kept;
  for (const Bin& bin : bins_) {
    const uint64_t taken = std::min(left, bin.count);
    if (taken == 0) continue;
    left -= taken;
    const double share = static_cast<double>(taken) / static_cast<double>(kept);
    excess += share * (bin.mean_us() - least);
    squares += share * std::pow(bin.mean_us() - least, 2);
  }
  const auto percentile = [&](double share) {
    return microseconds_at(static_cast<uint64_t>(std::ceil(static_cast<double>(kept) * share)));
  };
  figures.insert(
      figures.end(),
      {{"t_min_us", least},
       {"t_max_us", microseconds_at(kept)},
       {"t_typical_us", (microseconds_at((kept - 1) / 2) + microseconds_at(kept / 2)) / 2},
       {"t_avg_us", least + excess},
       {"t_stdev_us", std::sqrt(std::max(0.0, squares - excess * excess))},
       {"t_99_us", percentile(0.99)},
       {"t_99_9_us", percentile(0.999)}});
}

/// Dinkelbach's method: each pass finds the run that gains most on the best pace so far. A few
/// passes do, where trying all pairs would cost more than the simulation.
double PeakRate::picoseconds_per_message() const {
  const auto pace_of = [&](size_t first, const Completed& last) {
    return static_cast<double>(last.when - posts_[first]) / static_cast<double>(last.total - first);
  };
  for (double best = pace_of(0, completions_.back());;) {
    const auto lag = [&](Time when, uint64_t messages) {
      return static_cast<double>(when) - best * static_cast<double>(messages);
    };
    double most_gain = 0;
    double pace = best;
    size_t first = 0;
    size_t seen = 0;
    for (const Completed& last : completions_) {
      for (; seen < last.total; ++seen) {
        if (lag(posts_[seen], seen) > lag(posts_[first], first)) first = seen;
      }
      const double gain = lag(posts_[first], first) - lag(last.when, last.total);
      if (gain <= most_gain) continue;
      most_gain = gain;
      pace = pace_of(first, last);
    }
    if (pace >= best) return best;
    best = pace;
  }
}

}  // namespace hcasim::runner
