// Bugs that no driver's traffic shows in a short run.

#include "tests/rtl/rtl_workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class RandomWorkFinds : public RtlWorkspace {
 protected:
  static std::string run_suite(const std::string& name, const std::string& block) {
    return expect_status(1, HCASIM_SOURCE_DIR "/configs/scenarios/rtl/random_" + name +
                                ".yaml --fst waves/ --rtl " + block);
  }
};

TEST_F(RandomWorkFinds, CqsThatShareAContext) {
  edit({"cqe_writer.sv", "(cq[LogCqs-1:0])", "(LogCqs'(cq[LogCqs-2:0]))"});
  EXPECT_THAT(run_suite("completions", "cqe_writer=my/cqe_writer.sv"),
              ContainsRegex("waves: .*[.]random[.]cqe_writer[.]fst"));
}

TEST_F(RandomWorkFinds, ACompletionThatIsTakenWithAnArm) {
  edit({"cqe_writer.sv", "flush_ready_o && !flush_valid_i;", "idle_o;"});
  EXPECT_THAT(run_suite("completions", "cqe_writer=my/cqe_writer.sv"),
              HasSubstr("two jobs were taken"));
}

TEST_F(RandomWorkFinds, AnAddressThatIsDecodedInPart) {
  edit(
      {"doorbell.sv", "offset == CqArmOffset && is_8_bytes", "offset[7:0] == 8'h20 && is_8_bytes"});
  EXPECT_THAT(run_suite("doorbells", "doorbell=my/doorbell.sv"), HasSubstr("doorbell on its own"));
}

TEST_F(RandomWorkFinds, ACheckerThatNeverMarksAFrame) {
  edit({"icrc_stage.sv", "tlast_o && is_roce(headers) && !icrc_good", "1'b0"});
  EXPECT_THAT(run_suite("frames", "port=my/icrc_checker.sv"),
              HasSubstr("differs in tuser: model 0x1, block 0x0"));
}

TEST_F(RandomWorkFinds, AWqeThatRunsOffTheEndOfItsRing) {
  edit({"send_queue.sv", "offset_q & (ring_bytes - 32'd1)",
        "state_q == AskLine && position_q != '0 ? offset_q : offset_q & (ring_bytes - 32'd1)"});
  EXPECT_THAT(run_suite("wqes", "send_queue=my/send_queue.sv"), HasSubstr("send_queue"));
}

TEST_F(RandomWorkFinds, ARingOffsetThatIsTooNarrow) {
  edit({"send_queue.sv", "offset_q & (ring_bytes - 32'd1)",
        "offset_q & (ring_bytes - 32'd1) & 32'hfffff"});
  EXPECT_THAT(run_suite("wqes", "send_queue=my/send_queue.sv"), HasSubstr("send_queue"));
}

TEST_F(RandomWorkFinds, ABlockThatReadsMemoryForEver) {
  edit({"send_queue.sv", "sent_all_q || sends_last ? Store", "sent_all_q && sends_last ? Store"});
  EXPECT_THAT(run_suite("wqes", "send_queue=my/send_queue.sv,stall_cycles=5000"),
              HasSubstr("stalled"));
}

TEST_F(RandomWorkFinds, ConnectionsThatShareTheirWriteInProgress) {
  edit({"roce_responder.sv", ": rests_q[slot];", ": rests_q[0];"});
  edit({"roce_responder.sv", "rests_q[slot]    <=", "rests_q[0] <="});
  EXPECT_THAT(run_suite("requests", "peer=my/roce_responder.sv"), HasSubstr("the model"));
}

using RandomWorkFits = RtlWorkspace;

TEST_F(RandomWorkFits, APeerWhoseRepliesNeedNotBeExact) {
  edit({"roce_responder.yaml", "exact_replies: true", ""});
  write("s.yaml",
        "hosts: {left: {}, right: {}}\nlink: ethernet\nadapter: connectx-5\nsweep: {seed: [1, 4]}\n"
        "steps: [{random: {slot: peer, jobs: 1200, backpressure: 0}}]");
  EXPECT_THAT(expect_status(0, "s.yaml --rtl peer,map=my/roce_responder.yaml"),
              HasSubstr("2 passed"));
}

TEST_F(RandomWorkFits, ABlockWithFewFeaturesAndFewCqs) {
  edit({"cqe_writer.sv", "'{blueflame: 1'b0, reserved: '0, default: '1}",
        "'{mlx5: 1'b1, default: '0}"});
  write("s.yaml", "hosts: {left: {}}\nadapter: connectx-5\nsteps: [{random: cqe_writer}]");
  EXPECT_THAT(expect_status(0, "s.yaml --rtl cqe_writer=my/cqe_writer.sv,LogCqs=3"),
              ContainsRegex("cqe_writer_cycles [0-9]{6}"));
}

TEST_F(RandomWorkFits, NoRunWithoutItsBlock) {
  write("s.yaml", "hosts: {left: {}}\nadapter: connectx-5\nsteps: [{random: doorbell}]");
  for (const std::string block : {"", "--rtl cqe_writer", "--rtl doorbell,lockstep=off"})
    EXPECT_THAT(expect_status(1, "s.yaml " + block), HasSubstr("needs --rtl doorbell"));
}

}  // namespace
}  // namespace hcasim::runner
