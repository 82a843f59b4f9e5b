#include "runner/faults/fault_watch.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <random>

namespace hcasim::runner {
namespace {

/// A fault as the manual defines it, which looks at every packet.
struct PlainFault {
  bool hits(Time now, bool matches) {
    ++in_cable;
    if (now < start || now - start >= spec.lasts.value_or(kNever) || hit == spec.count)
      return false;
    ++in_time;
    if (!matches || ++chances < spec.nth) return false;
    ++hit;
    return true;
  }

  FaultSpec spec;
  Time start = 0;
  uint64_t in_cable = 0;
  uint64_t in_time = 0;
  uint64_t chances = 0;
  uint64_t hit = 0;
};

TEST(FaultWatch, HitsAndCountsAsIfEachFaultSawEachPacket) {
  for (uint32_t seed = 1; seed <= 50; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::deque<PlainFault> plain;
    std::deque<FaultTally> tallies;
    FaultWatch watch;
    for (Time now = 0; now < 300; now += random() % 3) {
      if (random() % 5 == 0) {
        PlainFault& fault = plain.emplace_back();
        fault.start = now + random() % 30;
        fault.spec.nth = 1 + random() % 20;
        fault.spec.count = 1 + random() % 4;
        if (random() % 2 == 0) fault.spec.lasts = 1 + random() % 30;
        watch.add(tallies.emplace_back(FaultTally{fault.spec}), plain.size() - 1, fault.start);
      }
      if (random() % 20 == 0) watch.prune(now);
      const bool matches = random() % 3 != 0;
      std::vector<FaultRule*> due;
      watch.pass(now, matches, due);
      std::vector<bool> hit(plain.size());
      for (FaultRule* rule : due) {
        hit[rule->serial] = true;
        rule->use_a_hit();
      }
      for (size_t i = 0; i < plain.size(); ++i) ASSERT_EQ(hit[i], plain[i].hits(now, matches));
    }
    watch.update_tallies();
    for (size_t i = 0; i < plain.size(); ++i) {
      EXPECT_EQ(std::tie(tallies[i].in_cable, tallies[i].in_time, tallies[i].chances),
                std::tie(plain[i].in_cable, plain[i].in_time, plain[i].chances));
    }
  }
}

}  // namespace
}  // namespace hcasim::runner
