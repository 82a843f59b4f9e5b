#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "model/congestion/rate_limiter.hpp"
#include "model/link/lane_scheduler.hpp"

namespace hcasim {
namespace {

constexpr double kLineGbps = 100;

/// The expected values follow from equations 1 to 4 of Zhu et al., with the vendor's defaults.
class Dcqcn : public testing::Test {
 protected:
  double rate_at(double microseconds) {
    now_ = static_cast<Time>(microseconds * kMicrosecond);
    while (control().next_update() <= now_) control().update();
    return control().gbps();
  }
  void cnp_at(double microseconds) {
    rate_at(microseconds);
    control().on_cnp(now_);
  }
  CongestionControl& control() {
    if (!control_) control_ = congestion_controls().named("dcqcn")(profile, kLineGbps);
    return *control_;
  }

  static constexpr double kKept = 1019 / 1024.0;
  /// Four periods of alpha after the first CNP.
  const double first_alpha = 1023 / 1024.0 * std::pow(kKept, 4);
  const double first_rate = 85 * (1 - first_alpha / 2);
  CongestionProfile profile;

 private:
  std::unique_ptr<CongestionControl> control_;
  Time now_ = 0;
};

TEST_F(Dcqcn, CutsOnceForEachPeriodThatHadACnp) {
  cnp_at(0);
  cnp_at(0);
  EXPECT_DOUBLE_EQ(rate_at(3.9), 85);
  const double alpha = first_alpha + (1 - kKept) * std::pow(kKept, 3);
  EXPECT_NEAR(rate_at(4), 85 * (1 - alpha / 2), 1e-9);
  EXPECT_NEAR(rate_at(300), 85 * (1 - alpha / 2), 1e-9);
}

TEST_F(Dcqcn, RecoversFastAndThenRaisesItsTarget) {
  profile.rpg_byte_reset = 0;
  cnp_at(0);
  double rate = (first_rate + 85) / 2;
  EXPECT_NEAR(rate_at(304), rate, 1e-9);
  rate = (rate + 85.005) / 2;
  EXPECT_NEAR(rate_at(604), rate, 1e-9);
  EXPECT_NEAR(rate_at(904), (rate + 85.055) / 2, 1e-9);
  EXPECT_EQ(rate_at(100'000), kLineGbps);
  EXPECT_EQ(control().next_update(), kNever);
}

TEST_F(Dcqcn, NeedsBothCountersForHyperIncrease) {
  cnp_at(0);
  // A hundred steps of the timer, less one of fast recovery and one that the rate lags by.
  EXPECT_NEAR(rate_at(30'004), 85 + 98 * 0.005, 1e-6);
  for (int step = 0; step < 102; ++step) control().on_sent(0, 32767 * 64);
  EXPECT_NEAR(control().gbps(), 85 + 101 * 0.005 + 99 * 0.05, 1e-6);
}

TEST_F(Dcqcn, KeepsItsTargetUntilTheRateHasRisen) {
  for (int period = 0; period < 100; ++period) cnp_at(4 * period);
  EXPECT_DOUBLE_EQ(rate_at(400), 0.001);
  EXPECT_NEAR(rate_at(700), 42.5, 0.001);
  cnp_at(700);
  const double cut = rate_at(704);
  EXPECT_NEAR(rate_at(1004), (cut + 42.5) / 2, 0.001);
}

class Limiter : public testing::Test {
 protected:
  /// Sends packets of 1,000 bytes whenever it may, and returns how many.
  int send_for(Time span) {
    const Time end = scheduler.now() + span;
    int packets = 0;
    while (scheduler.now() < end) {
      if (const Time chance = limiter.next_chance(); chance > scheduler.now()) {
        scheduler.skip_to(std::min(chance, end));
      } else {
        limiter.note_sent(1000);
        ++packets;
      }
    }
    return packets;
  }

  Scheduler scheduler;
  EventStream events;
  Reporter reporter{scheduler, events, 0};
  RateLimiter limiter{scheduler, reporter, Qpn{1}, kLineGbps};
};

TEST_F(Limiter, AllowsABurstAfterSilence) {
  limiter.pace(8, 5000);
  scheduler.skip_to(kSecond);
  EXPECT_EQ(send_for(1), 5);
  EXPECT_EQ(send_for(100 * kMicrosecond), 100);
}

TEST_F(Limiter, TakesTheLowerOfPacingAndAUsersOwnPolicy) {
  /// Next to nothing for 10 us, and then 4 Gb/s.
  struct Stepped final : CongestionControl {
    void on_cnp(Time now) override { rises_at = now + 10 * kMicrosecond; }
    Time next_update() const override { return rises_at; }
    void update() override { rises_at = kNever; }
    double gbps() const override { return rises_at == kNever ? 4 : 1e-5; }
    Time rises_at = kNever;
  };
  congestion_controls().add("stepped",
                            [](const auto&, double) { return std::make_unique<Stepped>(); });
  limiter.pace(8, 0);
  limiter.on_cnp({.control = "stepped"});
  EXPECT_EQ(send_for(10 * kMicrosecond), 1);
  // The gap that the low rate asked for is not waited out.
  EXPECT_EQ(send_for(101 * kMicrosecond), 50);
  limiter.pace(2, 0);
  EXPECT_NEAR(send_for(100 * kMicrosecond), 25, 1);
}

TEST(Lanes, ShareBytesByWeightWhateverThePacketSizes) {
  std::mt19937_64 random(1);
  LinkProfile profile{.strict_priorities = {2, 6}, .weights = {1, 2, 1, 5, 1, 1, 1, 12}};
  LaneScheduler lanes(profile);
  EXPECT_EQ(lanes.choose(kAllLanes), 6);
  EXPECT_EQ(lanes.choose(only(2) | only(7)), 2);
  // What lane 0 sent alone does not count against it later.
  for (int packet = 0; packet < 1000; ++packet) lanes.note_sent(0, 4096);
  std::array<double, kLaneCount> bytes{};
  double all = 0;
  for (int packet = 0; packet < 20'000; ++packet) {
    const Lane lane = lanes.choose(only(0) | only(1) | only(3) | only(7));
    const uint32_t size = 64 + random() % (4096 >> lane / 2);
    lanes.note_sent(lane, size);
    bytes[lane] += size;
    all += size;
  }
  for (const Lane lane : {0, 1, 3, 7})
    EXPECT_NEAR(bytes[lane] / all, profile.weights[lane] / 20.0, 0.002);
}

TEST(Lanes, FollowTheFieldThatIsTrusted) {
  const Route untagged{
      .link = LinkType::ethernet, .network = Network::ipv4, .sl = 1, .traffic_class = 26 << 2};
  Route tagged = untagged;
  tagged.vlan_tag = 5 << 13 | 100;
  const auto lanes_with = [&](Trust trust) {
    const LaneScheduler lanes({.trust = trust});
    return std::vector<int>{lanes.lane_of(untagged), lanes.lane_of(tagged),
                            lanes.lane_of(Route{.sl = 12})};
  };
  EXPECT_THAT(lanes_with(Trust::both), testing::ElementsAre(3, 5, 4));
  EXPECT_THAT(lanes_with(Trust::pcp), testing::ElementsAre(0, 5, 4));
  EXPECT_THAT(lanes_with(Trust::dscp), testing::ElementsAre(3, 3, 4));
}

}  // namespace
}  // namespace hcasim
