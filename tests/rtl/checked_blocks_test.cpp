// Faults, captures and `final` blocks reach RTL, and a block that was not checked does not pass.

#include "tests/rtl/rtl_workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CheckedBlock : public RtlWorkspace {
 protected:
  CheckedBlock() {
    write("write.yaml", R"(link: ethernet
qps: {a: {host: left, peer: b}, b: {host: right}}
buffers: {target: {host: right, size: 64}}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 8, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
)");
  }

  static std::string with_fault(const std::string& fault) {
    return "-v write.yaml --set 'faults=[" + fault + "]'";
  }

  /// The BTH opcode of each frame.
  static std::string opcodes_in(const std::string& capture) {
    EXPECT_EQ(std::system(("tshark -r " + capture +
                           " -T fields -e infiniband.bth.opcode >opcodes 2>/dev/null")
                              .c_str()),
              0);
    return contents_of("opcodes");
  }
};

TEST_F(CheckedBlock, AFarEndIsToldOfItsQpAndMeetsFaultsBothWays) {
  // Its one answer is the ACK of a ConnectX-5 to the first request of QP 0x48.
  write("far_end.sv", R"(module far_end (
  input  logic clk_i, rst_ni, cfg_awvalid_i, cfg_wvalid_i, cfg_bready_i,
  input  logic tx_in_tvalid_i, tx_in_tlast_i, rx_in_tvalid_i, rx_in_tlast_i,
  input  logic tx_out_tready_i, rx_out_tready_i,
  input  logic [31:0] cfg_awaddr_i, cfg_wdata_i,
  input  logic [3:0] cfg_wstrb_i,
  input  logic [511:0] tx_in_tdata_i, rx_in_tdata_i,
  input  logic [63:0] tx_in_tkeep_i, rx_in_tkeep_i,
  output logic idle_o, cfg_awready_o, cfg_wready_o, cfg_bvalid_o, tx_in_tready_o, rx_in_tready_o,
  output logic tx_out_tvalid_o, tx_out_tlast_o, tx_out_tuser_o,
  output logic rx_out_tvalid_o, rx_out_tlast_o, rx_out_tuser_o,
  output logic [1:0] cfg_bresp_o,
  output logic [511:0] tx_out_tdata_o, rx_out_tdata_o,
  output logic [63:0] tx_out_tkeep_o, rx_out_tkeep_o);
  localparam logic [495:0] Ack = {
      272'h0200c90000010200c900000208004500003000004000401126bb0a0000020a000001,
      224'hdc4112b7001c00001140ffff00000048000000001f000001c07368ee};
  logic told;
  assign {cfg_awready_o, cfg_wready_o} = {2{cfg_awvalid_i && cfg_wvalid_i}};
  assign {tx_in_tready_o, rx_in_tready_o, rx_out_tlast_o} = '1;
  assign {cfg_bresp_o, tx_out_tvalid_o, rx_out_tuser_o} = '0;
  assign rx_out_tdata_o = {<<8{Ack, 16'h0}};
  assign rx_out_tkeep_o = {2'b00, {62{1'b1}}};
  assign idle_o = !rx_out_tvalid_o && !cfg_bvalid_o;
  always_ff @(posedge clk_i) begin
    told <= rst_ni && (told || (cfg_wready_o && cfg_awaddr_i == 0 && cfg_wdata_i == 32'h48));
    cfg_bvalid_o <= rst_ni && cfg_wready_o;
    rx_out_tvalid_o <= rst_ni && told && tx_in_tvalid_i && tx_in_tlast_i;
  end
endmodule)");
  const std::string block = " --adapter connectx-5 --rtl port=far_end.sv,host=left";
  for (const char* fault : {"drop: {host: left}", "drop: {host: left, direction: in}",
                            "drop: {packet: ack}", "corrupt: {host: left, direction: in}"}) {
    EXPECT_THAT(expect_status(1, with_fault(fault) + block), HasSubstr("retry_exc_err")) << fault;
  }
  for (const char* fault : {"drop: {host: left, nth: 1}", "drop: {packet: ack, nth: 1}"})
    EXPECT_THAT(expect_status(0, with_fault(fault) + block), HasSubstr("and fired 1 time"))
        << fault;
  EXPECT_THAT(expect_status(1, with_fault("drop: {host: left}") + block + ",far_end=off"),
              HasSubstr("give it far_end=on"));

  EXPECT_THAT(expect_status(0, "write.yaml --pcap out.pcap --trace -" + block),
              HasSubstr("left  rtl op=ack service=rc"));
  EXPECT_EQ(opcodes_in("out.pcap"), "10\n17\n");
}

TEST_F(CheckedBlock, AFrameThatPassesThroughMeetsEachFaultOnceAndIsCapturedOnce) {
  for (const char* direction : {"in", "out"}) {
    EXPECT_THAT(
        expect_status(0, with_fault(std::string("delay: {by: 1us, direction: ") + direction + "}") +
                             " --rtl port --lockstep --pcap out.pcap"),
        HasSubstr("could have fired 2 times, and fired 2 times"));
    EXPECT_EQ(opcodes_in("out.pcap"), "10\n17\n");
  }
}

TEST_F(CheckedBlock, FinalBlocksRunAndCount) {
  edit({"doorbell.sv", "endmodule", R"(parameter int Ending = 0;
final begin
  $display("the last word");
  if (Ending == 1) $fatal(1, "one is left");
  if (Ending == 2) $error("one is left");
  assert (Ending != 3) else $error("one is left");
end
endmodule)"});
  const std::string block = " --rtl doorbell=my/doorbell.sv,host=";
  EXPECT_THAT(expect_status(0, "write.yaml --json" + block + "left"), HasSubstr("the last word"));
  for (const char* ending : {"1", "2", "3"}) {
    EXPECT_THAT(
        expect_status(1, "write.yaml --golden g --update" + block + "left,Ending=" + ending),
        AllOf(HasSubstr("doorbell on left, at "), HasSubstr("in a final block: "),
              HasSubstr("one is left")));
  }
  EXPECT_FALSE(std::filesystem::exists("g"));
  const Ended ended = hcasim("exec" + block + "mlx5_0,Ending=1 true");
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, HasSubstr("one is left"));
}

TEST_F(CheckedBlock, LockstepThatComparesNothingDoesNotPass) {
  write("idle.yaml",
        "link: ethernet\nqps: {a: {host: left}}\nsteps: [poll: {cq: a, expect: []}]\n");
  for (const std::string slot : {"cqe_writer", "doorbell", "port"}) {
    const std::string options = " --lockstep --rtl " + slot;
    EXPECT_THAT(expect_status(1, "idle.yaml" + options), HasSubstr("reached the slot " + slot));
    EXPECT_THAT(expect_status(0, "idle.yaml write.yaml" + options), Not(HasSubstr("nothing")));
    EXPECT_EQ(hcasim("exec --link ethernet" + options + " true").status, 1);
  }
  EXPECT_THAT(expect_status(2, "write.yaml --lockstep --rtl port,lockstep=off"),
              HasSubstr("every block has lockstep=off"));
}

TEST_F(CheckedBlock, AClockThatNeverStopsHidesNoLateFailure) {
  edit({"icrc_checker.sv", "idle_o = !tx_out_tvalid_o && !rx_out_tvalid_o", "idle_o = 1'b0"});
  write("late.yaml", R"(link: ethernet
hosts: {spare: {}}
qps: {a: {host: left, peer: b, rnr_retry: 1}, b: {host: right, min_rnr_timer: 17}}
steps:
  - post_send: {qp: a}
)");
  const std::string run =
      "late.yaml --rtl port=my/icrc_checker.sv,host=spare,clock=10MHz,stall_cycles=1000000";
  EXPECT_THAT(expect_status(1, run), HasSubstr("failed with rnr_retry_exc_err"));
  expect_status(0, run + " --set 'steps=[post_send: {qp: a}, leftover: a]'");
  expect_status(0, run + " --set qps.a.rnr_retry=7 --set 'steps=[post_send: {qp: a}, wait: 1ms]'");
  const std::string behind_a_long_write =
      " --set buffers.m='{host: right, size: 32MiB}' --set 'steps.0.post_send={qp: a, requests: ["
      "{opcode: rdma_write, length: 32MiB, remote: m}, {length: 100, lkey: 0x123456}]}'";
  EXPECT_THAT(expect_status(1, run + behind_a_long_write), HasSubstr("failed with loc_prot_err"));
}

}  // namespace
}  // namespace hcasim::runner
