// A bench in the port slot, whose design is a delay line.

#include <csignal>
#include <deque>

#include "tests/bench_interface/bench.hpp"

namespace hcasim::runner {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class FrameBench : public BenchTest {
 protected:
  /// `change` may alter a frame, or drop it by returning false.
  int pass_frames(unsigned long long delay = 0, const std::function<bool(Item&)>& change = {}) {
    std::deque<std::pair<unsigned long long, Item>> inside;
    return play([&](bool /*reset*/) {
      while (std::optional<Item> frame = receive()) {
        arrivals.push_back(now);
        frame->channel.replace(3, 2, "out");
        if (!change || change(*frame)) inside.emplace_back(now + delay, *frame);
      }
      for (; !inside.empty() && inside.front().first <= now; inside.pop_front())
        send(inside.front().second);
      return inside.empty();
    });
  }

  /// Of the scenario.
  double nanoseconds_with(unsigned long long delay) {
    open("port", "write.yaml");
    EXPECT_EQ(pass_frames(delay), HCASIM_PASSED) << hcasim_message();
    const std::string report = hcasim_message();
    return 1000 * std::stod(report.substr(report.find(" in ") + 4));
  }

  std::vector<unsigned long long> arrivals;
};

TEST_F(FrameBench, ItsDelayIsAddedToTheModelsTime) {
  const double direct = nanoseconds_with(0);
  // Once for the request and once for its acknowledgement.
  EXPECT_NEAR(nanoseconds_with(1'000'000) - direct, 2 * 1000, 8);
}

TEST_F(FrameBench, GetsAFrameAtTheModelsTime) {
  write("late.yaml", R"(
adapter: connectx-5
link: ethernet
qps: {a: {host: left, type: ud}, b: {host: right, type: ud}}
steps:
  - repeat:
      times: 3
      steps:
        - post_recv: {qp: b, length: 64}
        - post_send: {qp: a, to: b, length: 8, signaled: false}
        - wait: 250ms
  - poll: {cq: b, expect: [{count: 3}]}
)");
  now = 7'000'000;
  open("port,host=right", "late.yaml");
  EXPECT_EQ(pass_frames(), HCASIM_PASSED) << hcasim_message();
  ASSERT_EQ(arrivals.size(), 3U);
  EXPECT_THAT(arrivals[0], AllOf(testing::Gt(7'000'000U), testing::Lt(17'000'000U)));
  EXPECT_NEAR(arrivals[2] - arrivals[1], 250e9, 1e6);
}

TEST_F(FrameBench, AChangedFrameFailsAtOnceAndEndsTheRuns) {
  open("port", "write.yaml vlan_completion.yaml");
  EXPECT_EQ(pass_frames(0, [](Item& frame) { return ++frame.data.at(300), true; }), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), AllOf(HasSubstr("frame 1 on tx_out_tdata_o differs in byte 300"),
                                      HasSubstr("3 runs: 1 failed, 2 not started")));
  EXPECT_LT(now, arrivals.at(0) + 20'000);
  EXPECT_EQ(hcasim_step(bench, now, 1), HCASIM_FAILED);
  EXPECT_EQ(hcasim_close(bench), HCASIM_FAILED);
}

TEST_F(FrameBench, ALostFrameFailsOnlyInLockstep) {
  const auto lose_first = [this](Item& /*frame*/) { return arrivals.size() != 1; };
  open("port", "write.yaml");
  EXPECT_EQ(pass_frames(0, lose_first), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("frame 1 on tx_out_tdata_o is lost"));
  arrivals.clear();
  open("port,lockstep=off", "write.yaml");
  EXPECT_EQ(pass_frames(0, lose_first), HCASIM_PASSED) << hcasim_message();
  EXPECT_EQ(arrivals.size(), 3U) << "the request, its retry and an acknowledgement";
}

TEST_F(FrameBench, AFalseMarkFails) {
  open("port", "write.yaml");
  EXPECT_EQ(pass_frames(0, [](Item& frame) { return frame.fields["tuser"] = 1; }), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("differs in tuser: model 0x0, block 0x1"));
}

TEST_F(FrameBench, ThatTakesNothingStalls) {
  open("port,stall_cycles=500", "write.yaml");
  EXPECT_EQ(play([](bool /*reset*/) { return true; }), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("stalled for 500 cycles"));
}

TEST_F(FrameBench, MayNotSendAfterItHasSaidThatItIsIdle) {
  open("port,lockstep=off", "write.yaml");
  ASSERT_EQ(hcasim_step(bench, 0, 1), HCASIM_RESET);
  ASSERT_EQ(hcasim_step(bench, 0, 1), HCASIM_RUNNING);
  ASSERT_EQ(hcasim_step(bench, 50'000, 1), HCASIM_RUNNING);
  send({"tx_out", std::vector<uint8_t>(64)});
  EXPECT_EQ(hcasim_step(bench, 60'000, 0), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("sent on tx_out at 60.000 ns, after it had said"));
}

TEST_F(FrameBench, FeelsTheWiresBackPressure) {
  open("port,lockstep=off", "write.yaml --backpressure 100");
  ASSERT_EQ(hcasim_step(bench, 0, 0), HCASIM_RESET);
  ASSERT_EQ(hcasim_step(bench, 0, 0), HCASIM_RUNNING);
  for (int frame = 0; frame < 10; ++frame) send({"tx_out", std::vector<uint8_t>(1024)});
  // What is sent arrives at the step's time, and not before.
  ASSERT_EQ(hcasim_step(bench, 1'000'000, 0), HCASIM_RUNNING);
  EXPECT_EQ(hcasim_backlog(bench, "tx_out"), 10);
  ASSERT_EQ(hcasim_step(bench, 9'000'000, 0), HCASIM_RUNNING);
  EXPECT_EQ(hcasim_backlog(bench, "tx_out"), 0);
}

TEST_F(FrameBench, HasItsVerdictInASimulatorThatReapsChildren) {
  std::signal(SIGCHLD, SIG_IGN);
  std::filesystem::rename("write.yaml", "my write.yaml");
  open("port", R"("my write.yaml" --junit out.xml)");
  EXPECT_EQ(pass_frames(), HCASIM_PASSED) << hcasim_message();
  EXPECT_THAT(contents_of("out.xml"), HasSubstr("my write"));
}

}  // namespace
}  // namespace hcasim::runner
