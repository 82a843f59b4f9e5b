#include "tests/timing/perf_fixture.hpp"

namespace hcasim::runner {
namespace {

using Fabrics = Perf;

// A lost packet would cost a retry, or on UC the message.
TEST_F(Fabrics, IncastSharesTheLinkFairlyAndLosesNothing) {
  for (const auto& [link, line_rate] :
       {std::pair("infiniband", 98.6), std::pair("ethernet", 92.6)}) {
    for (const char* test : {"write_bw", "send_bw -c UC"}) {
      const nlohmann::json incast =
          row(fmt::format("{} -n 100 --hosts 17 --pattern incast --link {}", test, link));
      EXPECT_THAT(incast.at("bw_gbps").get<double>(), within_percent(1, line_rate));
      EXPECT_THAT(incast.at("flow_min_gbps").get<double>(), within_percent(2, line_rate / 16));
      EXPECT_THAT(incast.at("flow_max_gbps").get<double>(), within_percent(2, line_rate / 16));
      EXPECT_EQ(incast.at("lost"), 0);
    }
  }
}

TEST_F(Fabrics, IncastThroughAFatTreeLosesMessagesOnlyWithoutPfc) {
  const std::string incast =
      "send_bw -c UC -n 50 --hosts 16 --pattern incast --fabric fat-tree --link ethernet";
  EXPECT_EQ(row(incast).at("lost"), 0);
  EXPECT_THAT(gbps(incast), within_percent(1, 92.6));
  EXPECT_GT(row(incast + " --set link.pfc=false").at("lost"), 100);
}

TEST_F(Fabrics, EachSwitchOnTheWayAddsItsLatency) {
  const auto slowest = [](const char* fabric) -> double {
    return row(fmt::format("write_lat -n 10 --hosts 16 --pattern incast --fabric {} --set "
                           "link.switch_latency_ns=900 --set link.cable_latency_ns=100",
                           fabric))
        .at("t_max_us");
  };
  EXPECT_NEAR(slowest("leaf-spine") - slowest("switch"), 2, 0.05);
  EXPECT_NEAR(slowest("fat-tree") - slowest("switch"), 4, 0.05);
}

// With one QP some flows collide on an uplink. Were there only one path, each flow would get 1/16.
TEST_F(Fabrics, EcmpSpreadsFlowsOverTheUplinks) {
  const std::string test = "write_bw -n 20 --hosts 128 --fabric fat-tree";
  const nlohmann::json spread = row(test);
  EXPECT_THAT(spread.at("flow_min_gbps").get<double>(), between(14, 50));
  EXPECT_GT(spread.at("flow_max_gbps"), 80);
  EXPECT_EQ(row(test), spread);
}

TEST_F(Fabrics, PermutationOf1024HostsRunsToItsEnd) {
  const nlohmann::json all = row("write_bw -n 4 --hosts 1024 --fabric fat-tree");
  EXPECT_EQ(all.at("messages"), 4 * 1024);
  EXPECT_GT(all.at("flow_min_gbps"), 5);
}

TEST_F(Fabrics, ScenariosHold) {
  const Ended ended = hcasim("run " HCASIM_SOURCE_DIR "/tests/timing/scenarios");
  EXPECT_EQ(ended.status, 0) << ended.out << ended.err;
}

}  // namespace
}  // namespace hcasim::runner
