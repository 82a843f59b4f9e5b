#include "tests/timing/perf_fixture.hpp"

namespace hcasim::runner {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using PerfCommand = Perf;

// The expected lines are RESULT_FMT and RESULT_FMT_LAT of perftest_parameters.h.
TEST_F(PerfCommand, PrintsPerftestsTablesWithItsDefaults) {
  EXPECT_THAT(
      hcasim("perf write_bw -n 200 --adapter connectx-3").out,
      AllOf(HasSubstr(" #bytes     #iterations    BW peak[MiB/sec]    BW average[MiB/sec]   "
                      "MsgRate[Mpps]\n 65536      200    "),
            HasSubstr(" TX depth        : 128\n CQ Moderation   : 1\n"
                      " Mtu             : 2048[B]\n")));
  EXPECT_THAT(
      hcasim("perf ib_send_lat -c UD -F").out,
      AllOf(HasSubstr(" #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    "
                      "t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% "
                      "percentile[usec] \n 2       1000    "),
            HasSubstr(" Max inline data : 188[B]\n")));
}

TEST_F(PerfCommand, SweepsTheSizes) {
  const nlohmann::json sweep = rows("read_bw -a -n 5 -m 1024");
  ASSERT_EQ(sweep.size(), 23);
  EXPECT_EQ(sweep.back().at("bytes"), 8 << 20);
  EXPECT_EQ(sweep.back().at("data_packets"), 5 * 8192);
  EXPECT_EQ(rows("send_lat -a -c UD -n 5").back().at("bytes"), 4096);
}

TEST_F(PerfCommand, StagesAddUpToTheLatency) {
  for (const char* test : {"write_lat", "send_lat -s 16K", "read_lat", "atomic_lat"}) {
    const nlohmann::json figures = row(fmt::format("{} --breakdown", test));
    double sum = 0;
    for (const auto& [name, value] : figures.items()) {
      if (name.starts_with("stage_")) sum += value.get<double>();
    }
    EXPECT_THAT(sum / 1000, within_percent(1, figures.at("t_avg_us"))) << test;
  }
}

TEST_F(PerfCommand, EveryVariantCarriesAllItsMessages) {
  for (const char* adapter : {"connectx-3", "connectx-5"}) {
    for (const char* test :
         {"send_bw -c UD -e", "send_bw --use-srq -r 64", "write_bw -c UC --sges 16 -l 8 -Q 4",
          "read_bw -o 1 -t 7 --regions 10", "atomic_bw -A CMP_AND_SWAP", "write_bw --loss 1% -s 4K",
          "write_bw --hosts 1"}) {
      const nlohmann::json figures = row(fmt::format("{} -q 3 -n 101 --adapter {}", test, adapter));
      EXPECT_EQ(figures.at("messages"), 303) << test;
      EXPECT_EQ(figures.at("lost"), 0) << test;
      EXPECT_GE(figures.at("bw_peak_gbps").get<double>() * 1.0001, figures.at("bw_gbps")) << test;
    }
  }
}

TEST_F(PerfCommand, RefusesWhatMakesNoSense) {
  for (const auto& [arguments, message] :
       std::initializer_list<std::pair<std::string, std::string>>{
           {"perf write_bandwidth", "unknown test"},
           {"perf write_bw -c UD", "UD carries only sends"},
           {"perf atomic_bw -s 64", "an atomic has 8 bytes"},
           {"perf write_bw -m 1500", "MTU"},
           {"perf write_bw --rate 100", "as in 100g"},
           {"perf write_bw --rate edr --link ethernet", "as in 100g"},
           {"perf write_bw --pcie 3x", "--pcie"},
           {"perf write_bw --hosts 3 --fabric direct", "joins 2 hosts"},
           {"perf write_lat -q 2", "only the bandwidth tests"},
           {"perf write_bw --set pcie.lane=8", "did you mean 'lanes'"},
           {"perf write_bw --sges 64", "lower -I, --sges"},
           {"perf write_bw -s 1G --regions 1000000", "more than this machine's"},
           {"perf write_bw -l 16 -Q 5", "multiple"},
           {"fit absent.log --adapter connectx-5", "absent.log: cannot be read"},
           {"fit /dev/null --adapter connectx-5", "no table of perftest"}}) {
    const Ended ended = hcasim(arguments);
    EXPECT_EQ(ended.status, 2) << arguments;
    EXPECT_THAT(ended.err, HasSubstr(message)) << arguments;
    EXPECT_EQ(ended.out, "") << arguments;
  }
}

TEST_F(PerfCommand, FailsWhenRetriesRunOut) {
  const Ended ended = hcasim("perf write_bw --loss 100% --json");
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, HasSubstr("retry_exc_err"));
}

using Calibration = Perf;

TEST_F(Calibration, NoErrorIsAboveItsLimit) {
  const Ended ended = hcasim("accuracy --plot plot.svg");
  EXPECT_EQ(ended.status, 0) << ended.out << ended.err;
  EXPECT_THAT(contents_of("plot.svg"), HasSubstr("cx7-200g-b2b, Gb/s"));
}

TEST_F(Calibration, AGrownErrorFails) {
  write("slow.yaml", "extends: connectx-5\npcie: {doorbell_latency_ns: 400}\n");
  write("lab.yaml", R"(origin: cx5-b2b
limits: {latency_worst: 10}
series: [{test: write_lat, adapter: slow.yaml, path: direct, figures: {t_min_us: {2: 0.83}}}])");
  const Ended ended = hcasim("accuracy lab.yaml");
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, ContainsRegex("lab: latency_worst is 2.*above its limit of 10"));
}

TEST_F(Calibration, FitPredictsTestsThatItWasNotGiven) {
  write("theirs.yaml", R"(extends: connectx-5
pcie: {doorbell_latency_ns: 400, read_latency_ns: 600, read_completion: 64}
link: {cable_latency_ns: 300}
host: {doorbell_ns: 250})");
  std::string log;
  for (const char* test : {"write_lat", "write_lat -s 512", "read_lat", "send_lat",
                           "write_bw -s 64", "send_bw -n 200"}) {
    log += "$ run\nConflicting CPU frequency values detected: 1200.0 != 2400.0\n" +
           hcasim(fmt::format("perf {} --adapter theirs.yaml", test)).out;
  }
  // As a terminal's recording has it.
  for (size_t at = log.find('\n'); at != std::string::npos; at = log.find('\n', at + 2)) {
    log.insert(at, "\r");
  }
  write("perftest.log", log);
  const Ended ended = hcasim("fit perftest.log --adapter connectx-5");
  ASSERT_EQ(ended.status, 0) << ended.err;
  write("fitted.yaml", ended.out);
  for (const std::string test : {"atomic_lat --adapter ", "send_lat -c UD -s 2048 --adapter "}) {
    EXPECT_THAT(latency(test + "fitted.yaml"), within_percent(3, latency(test + "theirs.yaml")));
  }
  for (const std::string test : {"send_bw -s 8 --adapter ", "read_bw -n 200 --adapter "}) {
    EXPECT_THAT(gbps(test + "fitted.yaml"), within_percent(3, gbps(test + "theirs.yaml")));
  }
}

}  // namespace
}  // namespace hcasim::runner
