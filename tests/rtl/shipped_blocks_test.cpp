#include <nlohmann/json.hpp>

#include "tests/rtl/rtl_workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::HasSubstr;

class ShippedBlocks : public RtlWorkspace {
 protected:
  static nlohmann::json runs_of(const std::string& arguments) {
    return nlohmann::json::parse(hcasim("run --json " + arguments).out);
  }

  static void pass_suite(const std::string& options) {
    const nlohmann::json runs = runs_of(HCASIM_SOURCE_DIR "/configs/scenarios " + options);
    EXPECT_GT(runs.size(), 100);
    for (const auto& run : runs) {
      if (run["verdict"] == "skipped") continue;
      EXPECT_EQ(run["verdict"], "passed") << run["file"] << run["message"];
      EXPECT_GT(run["measurements"].value("cqe_writer_cycles", 0), 0) << run["file"];
    }
  }
};

TEST_F(ShippedBlocks, PassTheSuiteInPlaceOfTheModel) {
  pass_suite("--rtl cqe_writer --rtl doorbell --rtl send_queue");
}

TEST_F(ShippedBlocks, PassTheSuiteInLockstepUnderBackPressure) {
  pass_suite("--rtl cqe_writer --rtl doorbell --rtl send_queue --lockstep");
}

TEST_F(ShippedBlocks, TheIcrcCheckerPassesTheSuiteInLockstep) {
  EXPECT_THAT(expect_status(0, HCASIM_SOURCE_DIR "/configs/scenarios --rtl port --lockstep"),
              testing::AllOf(testing::ContainsRegex("PASS +rtl/random_frames"),
                             testing::ContainsRegex("PASS +congestion/cnp_from_peer")));
}

TEST_F(ShippedBlocks, CyclesCountAsTime) {
  const auto nanoseconds = [](const std::string& block) {
    return runs_of("owner_bit.yaml --adapter connectx-5 --rtl " + block)[0]["time_ns"]
        .get<double>();
  };
  // Five completions, one after the other, take four cycles each and may wait for an edge.
  const double slower = nanoseconds("cqe_writer,clock=1MHz") - nanoseconds("cqe_writer,clock=2MHz");
  EXPECT_GT(slower, 5 * 3 * 500);
}

TEST_F(ShippedBlocks, IdleClockDoesNotTick) {
  write("retry.yaml", R"(
adapter: connectx-5
link: ethernet
qps:
  a: {host: left, type: rc, peer: b, timeout: 18}
  b: {host: right, type: rc}
faults:
  - drop: {host: left, nth: 1}
steps:
  - post_send: {qp: a, opcode: rdma_write}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
)");
  const auto run = runs_of("retry.yaml --rtl cqe_writer --rtl doorbell --rtl port")[0];
  ASSERT_EQ(run["verdict"], "passed") << run;
  EXPECT_GT(run["time_ns"], 1e9);
  for (const char* count : {"cqe_writer_cycles", "doorbell_cycles", "port_cycles"}) {
    EXPECT_LT(run["measurements"].at(count), 1000) << count;
  }
}

TEST_F(ShippedBlocks, SlowResponderAcknowledgesDuplicates) {
  write("slow.yaml", R"(
adapter: connectx-5
link: ethernet
profile: {pipeline: {min_ack_timeout: 0}}
qps:
  a: {host: left, type: rc, peer: b, timeout: 4}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 1KiB}
steps:
  - repeat:
      times: 2
      steps:
        - post_send: {qp: a, opcode: rdma_write, length: 1KiB, remote: target}
        - poll: {cq: a, expect: [{wc: {status: success}}]}
        - poll: {cq: a, expect: []}
)");
  const auto cycles = [](const std::string& clock) {
    const auto run = runs_of("slow.yaml --rtl peer,clock=" + clock)[0];
    EXPECT_EQ(run["verdict"], "passed") << run;
    return run["measurements"].value("peer_cycles", 0);
  };
  // At 1 MHz a frame takes longer than the timeout, so the block gets each more than once.
  EXPECT_GT(cycles("1MHz"), cycles("100MHz") * 3 / 2);
}

TEST_F(ShippedBlocks, IcrcCheckerAgreesWithTheModelOnDamagedTraffic) {
  write("damaged.yaml", R"(
adapter: connectx-5
link: ethernet
sweep: {vars.roce: [v1, v2_ipv4, v2_ipv6]}
vars: {roce: v1}
qps:
  a: {host: left, type: rc, peer: b, roce: $roce, mtu: 256}
  b: {host: right, type: rc, roce: $roce}
buffers:
  target: {host: right, size: 64KiB}
faults:
  - corrupt: {share: 2%}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 65533, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
)");
  EXPECT_THAT(expect_status(0, "-v damaged.yaml --rtl port --lockstep"), HasSubstr("ICRC"));
}

TEST_F(ShippedBlocks, WavesShowThePorts) {
  expect_status(0,
                "owner_bit.yaml --adapter connectx-5 --rtl doorbell --rtl cqe_writer --fst w.fst");
  ASSERT_EQ(std::system("fst2vcd w.left.cqe_writer.fst >left.vcd && fst2vcd w.fst >first.vcd"), 0);
  EXPECT_THAT(contents_of("left.vcd"), HasSubstr("dma_tdata_o"));
  EXPECT_THAT(contents_of("left.vcd"), HasSubstr("\n#6400\n")) << "the first edge, at 156.25 MHz";
  EXPECT_THAT(contents_of("first.vcd"), HasSubstr("db_kind_o"));
}

}  // namespace
}  // namespace hcasim::runner
