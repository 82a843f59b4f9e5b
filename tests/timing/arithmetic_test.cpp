#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "model/pcie/pcie_link.hpp"
#include "model/timing/tag_cache.hpp"
#include "runner/steps/traffic/statistics.hpp"

namespace hcasim::runner {
namespace {

TEST(PcieLink, GivesThePublishedRateAndBytes) {
  const Scheduler scheduler;
  PcieLink link(scheduler, {.generation = 3, .lanes = 8});
  // neugebauer18: 57.88 Gb/s at the transaction layer.
  EXPECT_NEAR(8e9 / static_cast<double>(link.rate().time_for(1'000'000)), 57.88, 0.01);
  // kalia16: ten WQEs of two cache lines take 1,800 bytes as stores, and 1,534 with a doorbell.
  Time done = 0;
  for (int wqe = 0; wqe < 10; ++wqe) done = link.store(0, 128);
  EXPECT_NEAR(done, link.rate().time_for(1800), 10);
  PcieLink other(scheduler, {.generation = 3, .lanes = 8});
  other.store(0, 8);
  EXPECT_NEAR(other.read(0, 10 * 128), link.rate().time_for(1534), 10);
}

// Under random replacement, a cycle over n entries hits at the rate h = exp(-(1 - h) n / size).
TEST(TagCache, LosesHitsGraduallyBeyondItsSize) {
  const auto hit_rate = [](uint32_t entries) {
    TagCache cache(1000);
    double hits = 0;
    for (uint32_t look = 0; look < 50 * entries; ++look) hits += cache.hit(64 + look % entries);
    return hits / (50.0 * entries);
  };
  EXPECT_EQ(hit_rate(700), 1);
  EXPECT_NEAR(hit_rate(1250), 0.63, 0.06);
  EXPECT_NEAR(hit_rate(2000), 0.20, 0.06);
  EXPECT_LT(hit_rate(10'000), 0.01);
}

RC_GTEST_PROP(Latencies, AgreeWithTheSortedSamples, ()) {
  auto samples = *rc::gen::nonEmpty(
      rc::gen::container<std::vector<Time>>(rc::gen::inRange<Time>(1, 100 * kMillisecond)));
  Latencies latencies;
  for (const Time sample : samples) latencies.add(sample);
  Figures figures;
  latencies.report(0, figures);
  std::ranges::sort(samples);
  const auto agrees = [&](const char* name, Time twice) {
    const double value = std::ranges::find(figures, name, &Measurement::name)->value;
    return std::abs(2 * value * kMicrosecond / static_cast<double>(twice) - 1) < 0.004;
  };
  RC_ASSERT(agrees("t_min_us", 2 * samples.front()));
  RC_ASSERT(agrees("t_max_us", 2 * samples.back()));
  RC_ASSERT(
      agrees("t_typical_us", samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]));
}

RC_GTEST_PROP(PeakRate, IsTheBestOfAllRuns, ()) {
  const auto gap = [] { return *rc::gen::inRange<Time>(1, 1000); };
  const auto signal_every = *rc::gen::inRange<uint32_t>(1, 5);
  PeakRate peak;
  std::vector<Time> posts{0};
  Time completed = 0;
  double best = std::numeric_limits<double>::infinity();
  for (int left = *rc::gen::inRange(1, 40); left != 0; --left) {
    for (uint32_t message = 0; message < signal_every; ++message) {
      peak.posted(posts.back(), 1);
      posts.push_back(posts.back() + gap());
    }
    completed = std::max(completed, posts.back()) + gap();
    peak.completed(completed, signal_every);
    for (size_t first = 0; first + 1 < posts.size(); ++first) {
      best = std::min(best, static_cast<double>(completed - posts[first]) /
                                static_cast<double>(posts.size() - 1 - first));
    }
  }
  RC_ASSERT(std::abs(peak.picoseconds_per_message() - best) < 1e-6);
}

}  // namespace
}  // namespace hcasim::runner
