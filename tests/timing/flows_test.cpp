#include <cmath>

#include "runner/config/option_values.hpp"
#include "runner/steps/flows/patterns.hpp"
#include "tests/timing/perf_fixture.hpp"

namespace hcasim::runner {
namespace {

using testing::HasSubstr;

using Flows = Perf;

SizeDistribution sizes_in(const std::string& source) {
  return SizeDistribution::read(option_value("--sizes", source));
}

/// The payload's share of a 100 Gb/s link, with the 82 bytes that RoCE v2 adds to each packet.
constexpr double roce_gbps(double mtu) { return 100 * mtu / (mtu + 82); }

TEST_F(Flows, ReadsTheUsualFormsOfADistribution) {
  // Half the flows have 100 bytes, and the others are even between that and 1,100.
  for (const char* text :
       {"100 50\n1100 100\n", "100,0\r\n100,0.5\r\n1.1e3,1\r\n",
        "# size\n100 1 0.5\n\n1100\t1\t1 # all", "350.0\n100 0.5\n1100 0.99999",
        "\xef\xbb\xbf\"100\", \"50\",\r\n,,\r\n1100, 100,", "# size\r100 0.5\r1100 1\r"}) {
    write("sizes.txt", text);
    const SizeDistribution sizes = sizes_in("sizes.txt");
    EXPECT_NEAR(sizes.mean(), 350, 0.01) << text;
    EXPECT_EQ(sizes.quantile(0.2), 100) << text;
    EXPECT_NEAR(sizes.quantile(0.75), 600, 0.1) << text;
  }
  // 30% of these flows have a megabyte or more.
  EXPECT_THAT(sizes_in("web_search").quantile(0.7), within_percent(3, 1e6));
}

TEST_F(Flows, ArriveAsAPoissonProcessAtTheLoad) {
  const SizeDistribution sizes = sizes_in("web_search");
  const std::array<NodeId, 4> hosts{0, 1, 2, 3};
  for (const uint64_t seed : {1, 2, 3}) {
    const Transfers all = Arrivals{sizes, 1, 120, 100'000, seed}.draw(hosts, hosts);
    const auto count = static_cast<double>(all.size());
    const auto span = static_cast<double>(all.back().start);
    double bits = 0;
    double long_gaps = 0;
    std::map<std::pair<NodeId, NodeId>, double> by_pair;
    for (size_t index = 1; index < all.size(); ++index) {
      bits += 8 * static_cast<double>(all[index].bytes);
      long_gaps += static_cast<double>(all[index].start - all[index - 1].start) > span / count;
      ++by_pair[{all[index].from, all[index].to}];
    }
    EXPECT_THAT(bits / span * kNanosecond, within_percent(3, 120));
    EXPECT_THAT(long_gaps / count, within_percent(2, std::exp(-1)));
    EXPECT_EQ(by_pair.size(), 12);
    for (const auto& [pair, flows] : by_pair) EXPECT_THAT(flows, within_percent(5, count / 12));
  }
}

TEST_F(Flows, LoadIsAShareOfTheLinksThatCarryIt) {
  EXPECT_THAT(gbps("flows -s 16K -n 1000 --hosts 4 --load 25%"), within_percent(10, 100));
  EXPECT_THAT(gbps("flows -s 16K -n 1000 --hosts 4 --load 25% --pattern incast"),
              within_percent(10, 25));
}

TEST_F(Flows, LoadAndSlowdownFollowTheHostsCables) {
  const std::string work = "flows --hosts 2 --fabric switch --link ethernet -s 100K -n 200 ";
  const nlohmann::json slow_adapters = row(work + "--rate 25g");
  const nlohmann::json slow_cables =
      row(work + "--set 'link.cables=[{host: 0, gbps: 25}, {host: 1, gbps: 25}]'");
  for (const char* figure : {"bw_gbps", "slowdown_avg"})
    EXPECT_THAT(slow_cables.at(figure).get<double>(), within_percent(5, slow_adapters.at(figure)))
        << figure;
}

TEST_F(Flows, WhatCannotActIsNotPassedOverInSilence) {
  write("flows", "host0 host2 1KiB 0 7\n");
  const std::string listed = "perf flows --link ethernet --file flows ";
  EXPECT_EQ(hcasim(listed + "--set link.ecn=true --set link.ecn_min_bytes=0").err, "");
  EXPECT_THAT(hcasim(listed + "--set link.ecn_min_bytes=0").err, HasSubstr("needs link.ecn=true"));
  EXPECT_THAT(hcasim(listed + "--set link.trust=pcp").err, HasSubstr("need a VLAN"));
  EXPECT_THAT(hcasim(listed + "--fabric leaf-spine --set link.oversubscription=2").err,
              HasSubstr("one leaf holds all 3 hosts"));
  write("flows", "0 99999 1KiB\n");
  EXPECT_THAT(hcasim(listed).err, HasSubstr("flows:1: there is no host 99999"));
}

TEST_F(Flows, ALongCableIsNoStall) {
  EXPECT_GT(gbps("write_bw -n 20 --set link.priorities=true --set link.cable_latency_ns=6e6"), 0);
}

TEST_F(Flows, AloneTheyAreNotSlowedDown) {
  write("flows.txt", "0 1 1\n0 15 1 1ms\n0 15 5000001 2ms\n");
  for (const char* link : {"infiniband", "ethernet"}) {
    const nlohmann::json figures =
        row(fmt::format("flows --file flows.txt --fabric fat-tree --classes 1 --link {}", link));
    EXPECT_EQ(figures.at("upto_1_flows"), 2);
    EXPECT_GT(figures.at("upto_1_fct_99_us"), 1.3 * figures.at("upto_1_fct_50_us").get<double>());
    EXPECT_THAT(figures.at("upto_1_slowdown_avg").get<double>(), within_percent(0.1, 1)) << link;
    EXPECT_THAT(figures.at("over_1_slowdown_avg").get<double>(), between(1, 1.02)) << link;
  }
}

TEST_F(Flows, ShareALinkAndAreListedOneByOne) {
  // As the ns-3 models write them: a count, then priority and port, and seconds.
  write("flows.txt", "2 \n1 0 3 100 3000000 2.000000000\n2 0 3 100 3000000 2.000000500\n");
  const nlohmann::json figures = row("flows --file flows.txt --link ethernet --csv each.csv");
  EXPECT_THAT(figures.at("time_us").get<double>(),
              within_percent(2, 2 * 3000 * 8 / roce_gbps(1024)));
  EXPECT_THAT(figures.at("over_1MiB_slowdown_50").get<double>(), within_percent(3, 2));
  EXPECT_FALSE(figures.contains("upto_1MiB_flows"));
  EXPECT_THAT(contents_of("each.csv"), HasSubstr("\n2,2,0,3000000,2000000.500,5"));
  EXPECT_THAT(hcasim("perf flows --file flows.txt").out,
              testing::ContainsRegex("\n over 1MiB +2 .*\n all +2 "));
}

TEST_F(Flows, CollectivesReachTheBoundOfTheirLinks) {
  for (const char* test : {"all_reduce -s 10M", "all_to_all -s 2M"}) {
    const nlohmann::json figures = row(fmt::format("{} --hosts 4 --link ethernet -m 2048", test));
    EXPECT_THAT(figures.at("busbw_gbps").get<double>(),
                between(0.9 * roce_gbps(2048), roce_gbps(2048)))
        << test;
    EXPECT_THAT(figures.at("slowdown").get<double>(), between(1, 1.1)) << test;
  }
}

TEST_F(Flows, ARingTakesTwoHopsForEachFurtherHost) {
  const double hop = latency("send_lat -I 0 --fabric switch");
  const double four = row("all_reduce -s 8 --hosts 4").at("time_us");
  const double nine = row("all_reduce -s 8 --hosts 9").at("time_us");
  EXPECT_THAT(nine - four, within_percent(10, 2 * 5 * hop));
}

TEST_F(Flows, BadInputIsRefusedWithItsPlace) {
  const std::vector<std::array<const char*, 3>> cases{
      {"flows --sizes in", "10 0.5\n5 1", "in:2: the size or the share is below"},
      {"flows --sizes in", "10 0.5\n20 0.9", "in:2: the last share is 0.9"},
      {"flows --sizes in", "size cdf\n", "in:1: size: expected a number"},
      {"flows --sizes in", "1,000 0.5\n2,000 1", "in:1: part the columns by spaces or by commas"},
      {"flows --sizes in", "10;50,5\n20;100", "in:1: part the columns by spaces or by commas"},
      {"flows --sizes in", "10 nan\n20 1", "in:1: share: expected a number"},
      {"flows --file in", "0,1,8,,3", "in:1: a cell is empty"},
      {"flows --sizes in", "0 1", "all its flows have 0 bytes"},
      {"flows --sizes in", "", "it has no sizes"},
      {"flows --sizes absent", "", "absent: cannot be read"},
      {"flows --file in", "3\n0 1 8\n", "in:1: this line counts 3 flows, but 1 follow"},
      {"flows --file in", "0 1\n", "in:1: expected FROM TO SIZE"},
      {"flows --file in", "0 1 8 1h\n", "in:1: at: expected a"},
      {"flows --file in", "1 1 8\n", "in:1: the flow goes from a host to itself"},
      {"flows --file in --hosts 3", "0 1 8\n0 3 8\n", "in:2: there is no host 3"},
      {"flows --file in --load 5%", "0 1 8\n", "--load: this is for drawn flows"},
      {"flows --load 30", "", "--load: "},
      {"flows --classes 8K,4K", "", "each size must be above"},
      {"flows -q 2", "", "-q: only perftest's tests"},
      {"write_bw --load 5%", "", "--load: only the test 'flows'"},
      {"all_to_all --hosts 1000", "", "999000 flows are more than the limit"},
      {"all_redcue", "", "did you mean 'all_reduce'"}};
  for (const auto& [arguments, file, message] : cases) {
    write("in", file);
    const Ended ended = hcasim(fmt::format("perf {}", arguments));
    EXPECT_EQ(ended.status, 2) << arguments;
    EXPECT_THAT(ended.err, HasSubstr(message)) << arguments;
  }
  write("in", std::string{'\xff', '\xfe', '8', 0, ' ', 0, '1', 0});
  EXPECT_THAT(hcasim("perf flows --sizes in").err, HasSubstr("in: this is not UTF-8 text"));
}

TEST_F(Flows, AScenarioFindsItsFilesBesideItAndTracesOnlyItsFlows) {
  write("sub/flows.txt", "left host0 1048577\n");
  write("sub/run.yaml", "host_count: 1\nhosts: {left: }\nsteps: [flows: {file: flows.txt}]\n");
  const Ended ended = hcasim("run sub/run.yaml --trace - --trace-kinds post");
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(ended.out, testing::ContainsRegex("left +post [^\n]*=1048576\n[^\n]*=1\n"));
  EXPECT_THAT(ended.err, HasSubstr("2 completions"));
}

TEST_F(Flows, ALongRunShowsItsProgressOnlyOnATerminal) {
  write("long.yaml", "host_count: 2\nsteps: [all_to_all: 1024GiB]\n");
  const std::string run = "run long.yaml --timeout 1.5";
  const Ended piped = hcasim(run);
  EXPECT_THAT(piped.out, HasSubstr("HANG"));
  EXPECT_EQ(piped.err, "");
  const std::string on_terminal =
      "TERM=xterm script -qc \"'" HCASIM_COMMAND "' " + run + "\" /dev/null </dev/null >shown";
  ASSERT_EQ(std::system(on_terminal.c_str()), 0);
  EXPECT_THAT(contents_of("shown"), HasSubstr(" ms simulated, 0% of 2097152 messages"));
}

}  // namespace
}  // namespace hcasim::runner
