#pragma once

#include <bit>

#include "runner/steps/traffic/figures.hpp"

namespace hcasim::runner {

/// Any number of samples in bounded memory. Those within 0.4% of each other count as their mean.
class Latencies {
 public:
  void add(Time sample) {
    const uint32_t shift = std::bit_width(sample >> kPrecision);
    const size_t index = (size_t{shift} << (kPrecision - 1)) + (sample >> shift);
    if (index >= bins_.size()) bins_.resize(index + 1);
    ++bins_[index].count;
    bins_[index].sum += static_cast<double>(sample);
    ++count_;
  }

  /// Adds the columns of perftest's latency table.
  void report(uint64_t drop_slowest, Figures& figures) const;

 private:
  static constexpr uint32_t kPrecision = 9;

  struct Bin {
    uint64_t count = 0;
    double sum = 0;

    double mean_us() const { return sum / static_cast<double>(count) / kMicrosecond; }
  };

  /// Counted from 0, the fastest.
  double microseconds_at(uint64_t rank) const;

  std::vector<Bin> bins_;
  uint64_t count_ = 0;
};

/// perftest's peak: the least time per message over any run of messages, from the first one's post
/// to the last one's completion.
class PeakRate {
 public:
  /// perftest gives up on the peak beyond this many messages.
  static constexpr uint64_t kMostMessages = 20'000;

  void posted(Time when, uint32_t messages) { posts_.insert(posts_.end(), messages, when); }
  void completed(Time when, uint64_t messages) {
    completions_.push_back(
        {when, messages + (completions_.empty() ? 0 : completions_.back().total)});
  }
  /// Needs at least one completion.
  double picoseconds_per_message() const;

 private:
  struct Completed {
    Time when;
    uint64_t total;
  };

  std::vector<Time> posts_;
  std::vector<Completed> completions_;
};

}  // namespace hcasim::runner
