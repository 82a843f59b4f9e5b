// Effects that no code asks for by name, against the published figures in docs/accuracy.md.

#include "tests/timing/perf_fixture.hpp"

namespace hcasim::runner {
namespace {

class OnEachAdapter : public Perf, public testing::WithParamInterface<int> {
 protected:
  static std::string on(const std::string& test) {
    return fmt::format("{} --adapter connectx-{}", test, GetParam());
  }
};
INSTANTIATE_TEST_SUITE_P(ConnectX, OnEachAdapter, testing::Range(3, 8),
                         testing::PrintToStringParamName());

// The published steps from 128 to 256 bytes are 0.30 to 0.62 us.
TEST_P(OnEachAdapter, LatencyStepsUpWhereverInliningEnds) {
  for (const int limit : {100, 200}) {
    const auto at = [&](int size) {
      return latency(on(fmt::format("write_lat -I {} -s {}", limit, size)));
    };
    EXPECT_LT(at(limit) - at(limit - 1), 0.01);
    EXPECT_THAT(at(limit + 1) - at(limit), between(0.25, 0.7));
    EXPECT_LT(at(limit + 2) - at(limit + 1), 0.01);
  }
}

TEST_P(OnEachAdapter, ReadCostsAboutTwoOneWayWrites) {
  EXPECT_THAT(latency(on("read_lat")) / latency(on("write_lat")), between(1.85, 2.1));
}

// Within a packet each stage waits for the last; packets overlap, so only the slowest stage counts.
TEST_P(OnEachAdapter, SlopeIsGentlerAboveOneMtu) {
  const auto slope = [](int from, int to) {
    const auto at = [](int size) {
      return latency(on(fmt::format("write_lat -m 2048 -s {}", size)));
    };
    return (at(to) - at(from)) / (to - from);
  };
  EXPECT_THAT(slope(512, 2048) / slope(4096, 16384), between(2.5, 4));
}

TEST_P(OnEachAdapter, AtomicsOnOneAddressRunAtTwoToThreeMillionASecond) {
  EXPECT_THAT(mpps(on("atomic_bw --region-size 8")), between(2, 3));
  EXPECT_THAT(mpps(on("atomic_bw --region-size 8 -q 16 --cores 16 -n 200")), between(2, 3));
}

// 57.88 Gb/s of TLPs (neugebauer18), less the headers of the completions.
TEST_P(OnEachAdapter, EightLanesOfGenerationThreeCapAHundredGigabitLink) {
  EXPECT_THAT(gbps(on("write_bw -n 300 --rate edr --pcie 3.0x8")), between(48, 54));
  EXPECT_GT(
      gbps(on("write_bw -n 300 --rate edr --pcie 4.0x16 --set pipeline.send_buffer_bytes=48K")),
      95);
}

using Effects = Perf;

// cx7-200g-b2b: 1.06 with both, 1.50 without BlueFlame, 1.51 without inline, 1.94 with neither.
TEST_F(Effects, BlueFlameAndInlineGainSeparatelyAndAddUp) {
  const auto with = [](const char* options) {
    return latency(fmt::format("write_lat -s 8 --adapter connectx-7 --rate 200g {}", options));
  };
  const double both = with("");
  const double blueflame_gain = with("--no-blueflame") - both;
  const double inline_gain = with("-I 0") - both;
  EXPECT_THAT(blueflame_gain, within_percent(5, 0.44));
  EXPECT_THAT(inline_gain, within_percent(5, 0.45));
  EXPECT_NEAR(with("-I 0 --no-blueflame") - both, blueflame_gain + inline_gain, 0.01);
}

// kalia16: 2.7 M a second on any number of addresses for ConnectX-3, 52 M for the first mlx5.
TEST_F(Effects, OnlyMlx5RunsAtomicsOnManyAddressesAtOnce) {
  const std::string test = "atomic_bw -q 64 --cores 16 -n 200 --adapter ";
  EXPECT_THAT(mpps(test + "connectx-3"), within_percent(10, 2.7));
  EXPECT_THAT(mpps(test + "connectx-5"), within_percent(20, 52));
}

// storm19. Its peak rates, about 10 M and 40 M a second, take this many cores.
TEST_F(Effects, ReadRateFallsFrom160To1280Qps) {
  for (const auto [model, cores, percent] : {std::array{3, 2, 83}, {4, 8, 42}, {5, 9, 32}}) {
    const auto rate = [&](int qps) {
      return mpps(fmt::format("read_bw -s 64 -t 1 -q {} -n {} --cores {} --adapter connectx-{}",
                              qps, 100'000 / qps, cores, model));
    };
    EXPECT_NEAR(100 * (1 - rate(1280) / rate(160)), percent, 4) << "ConnectX-" << model;
  }
}

// lite17: ConnectX-3 slows down beyond 100 regions, and beyond 4 MB of translations.
TEST_F(Effects, TooManyKeysOrTranslationsSlowSmallWrites) {
  const auto rate = [](const char* options) {
    return mpps(fmt::format("write_bw -s 64 --adapter connectx-3 {}", options));
  };
  EXPECT_THAT(rate("--regions 40"), within_percent(2, rate("")));
  EXPECT_LT(rate("--regions 500 --set cache.translations=1000000"), rate("") / 2);
  EXPECT_LT(rate("--regions 500 --set cache.keys=100000"), rate("") / 2);
}

// kalia16, kalia14 and husky23.
TEST_F(Effects, PeakRatesNeedSeveralQps) {
  const std::string many = " -s 8 -l 16 -q 32 --cores 16 -n 640 --adapter connectx-";
  EXPECT_THAT(mpps("write_bw" + many + "3"), within_percent(5, 32.1));
  EXPECT_THAT(mpps("read_bw" + many + "3"), within_percent(5, 22));
  EXPECT_THAT(mpps("write_bw" + many + "5"), between(90, 110));
  EXPECT_THAT(mpps("read_bw" + many + "5"), within_percent(5, 60));
  EXPECT_LT(mpps("write_bw -s 8 -l 16 --set host.post_ns=1 --set host.doorbell_ns=1"), 30);
}

TEST_F(Effects, FewReadTagsLimitBandwidth) {
  // Four requests of 512 bytes in each 500 ns.
  EXPECT_THAT(gbps("write_bw -n 100 --set pcie.outstanding_reads=4 --set pcie.read_latency_ns=500"),
              within_percent(3, 4 * 512 * 8 / 500.0));
}

}  // namespace
}  // namespace hcasim::runner
