// Designs that were not written for hcasim.

#include "tests/rtl/rtl_workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class RealDesign : public RtlWorkspace {
 protected:
  /// Gives the ICRC checker further ports and statements.
  static void extend(const std::string& ports, const std::string& body) {
    edit({"icrc_checker.sv", "  // From the adapter.", ports});
    edit({"icrc_checker.sv", "endmodule", body + "\nendmodule"});
  }

  static std::string run_checker(int status, const std::string& keys) {
    return expect_status(status,
                         "-v vlan_completion.yaml --adapter connectx-5 --lockstep "
                         "--rtl port=my/icrc_checker.sv,host=left" +
                             keys);
  }
};

TEST_F(RealDesign, HasItsOwnClocksResetsStrapsAndPlusargs) {
  edit({"icrc_checker.sv", "output logic                   idle_o,", ""});
  edit({"icrc_checker.sv", "assign idle_o = !tx_out_tvalid_o && !rx_out_tvalid_o;", ""});
  extend("input logic slow_clk, slow_rst, scan, input logic [99:0] strap,", R"(
    int fast, slow, resets, word;
    always @(posedge clk_i) fast <= fast + 1;
    always @(posedge slow_clk) begin
      slow <= slow + 1;
      if (slow_rst) resets <= resets + 1;
    end
    final if ($value$plusargs("word=%d", word))
      $display("word %0d strap %0h scan %0d resets %0d ratio %0d", word, strap, scan, resets,
               (fast + slow / 2) / slow);)");
  const std::string keys =
      ",clock=200MHz,clock_port=slow_clk@25MHz,reset_port=rst_ni,reset_port=slow_rst:high,"
      "reset_cycles=6,power_up=zeros,quiet_cycles=2000,tie=strap:0x123456789a,+word=42";
  EXPECT_THAT(run_checker(2, keys), HasSubstr("tie=scan:0"));
  EXPECT_THAT(run_checker(0, keys + ",tie=others"),
              HasSubstr("word 42 strap 123456789a scan 0 resets 6 ratio 8\n"));
}

TEST_F(RealDesign, MayWaitForTimeAndBeWide) {
  extend("", R"(
    initial begin
      #100.5ns $display("late at %0.1f", $realtime);
      if ($test$plusargs("fail")) $fatal(1, "as asked");
    end)");
  EXPECT_THAT(run_checker(0, ",timing=on,DataBytes=256"), HasSubstr("late at 100.5"));
  EXPECT_THAT(run_checker(1, ",timing=on,DataBytes=256,+fail"), HasSubstr("as asked"));
}

TEST_F(RealDesign, MayUseVpi) {
  extend("", R"(
    logic [7:0] edges /*verilator public_flat_rw*/ = 0;
    always @(posedge clk_i) if (edges < 3) edges <= edges + 1;)");
  write("my/greeting.h", "#define GREETING \"edges\"\n");
  write("my/watch.cpp", R"end(
#include <vpi_user.h>
#include "greeting.h"
static int changes;
static void add(int reason, PLI_INT32 (*routine)(p_cb_data), vpiHandle object = nullptr) {
  static s_vpi_value value{vpiIntVal};
  static s_vpi_time time{vpiSimTime, 0, 12345};
  s_cb_data callback{reason, routine, object, &time, &value};
  vpi_register_cb(&callback);
}
static void start() {
  add(cbValueChange, [](p_cb_data data) { return changes += data->value->value.integer != 0; },
      vpi_handle_by_name((char*)"icrc_checker.edges", nullptr));
  add(cbAfterDelay, [](p_cb_data) {
    s_vpi_time now{vpiSimTime};
    vpi_get_time(nullptr, &now);
    return vpi_printf((char*)"woken at %u\n", now.low);
  });
  add(cbEndOfSimulation, [](p_cb_data) {
    return vpi_printf((char*)GREETING " %d\n", changes); });
}
void (*vlog_startup_routines[])() = {start, nullptr};
)end");
  write("my/watch.f", "watch.cpp\n");
  EXPECT_THAT(run_checker(0, ",my/watch.f"),
              AllOf(HasSubstr("woken at 12345\n"), HasSubstr("edges 3\n")));
  // A second host's block and those of `random` steps each have callbacks and statics of their own.
  write("random.yaml", R"(
link: ethernet
hosts: {left: {}, right: {}}
steps: [{repeat: {times: 2, steps: [{random: {slot: port, jobs: 20}}]}}]
)");
  EXPECT_THAT(expect_status(0, "-v random.yaml --rtl port=my/icrc_checker.sv,my/watch.f"),
              ContainsRegex("(edges 3\n.*){4}"));
  // The cache knows of a header, though no command line names it or the file that includes it.
  write("my/greeting.h", "#error changed\n");
  EXPECT_THAT(run_checker(2, ",my/watch.f"), HasSubstr("#error changed"));
}

TEST_F(RealDesign, HasItsCoverageAddedUpOverRuns) {
  const std::string output =
      expect_status(0, "owner_bit.yaml --adapter connectx-3 --rtl cqe_writer --coverage one.dat");
  EXPECT_THAT(output, AllOf(ContainsRegex("one.dat covers [0-9]+ of [0-9]+ lines.* toggles"),
                            ContainsRegex("not met:.* mlx4.overrun"),
                            testing::Not(HasSubstr("mlx4.second_lap"))));
  expect_status(0,
                "owner_bit.yaml owner_bit.yaml --adapter connectx-3 --rtl cqe_writer "
                "--coverage two.dat");
  const auto requests = [](const char* file) {
    const std::string text = contents_of(file);
    return std::stoi(text.substr(text.find("mlx4.request' ")).substr(14));
  };
  EXPECT_GT(requests("one.dat"), 4);
  EXPECT_EQ(requests("two.dat"), 2 * requests("one.dat"));
  EXPECT_EQ(std::system("verilator_coverage --annotate lines two.dat >/dev/null"), 0);
  EXPECT_TRUE(std::filesystem::exists("lines/cqe_writer.sv"));
}

TEST_F(RealDesign, IsSkippedWhereItHasNoPlace) {
  EXPECT_THAT(expect_status(0, "owner_bit.yaml vlan_completion.yaml --rtl port --lockstep"),
              ContainsRegex("SKIP +owner_bit .*the link is InfiniBand"));
  EXPECT_THAT(
      expect_status(1, "owner_bit.yaml --rtl doorbell,host=middle"),
      AllOf(HasSubstr("no host 'middle', only left, right"), HasSubstr("nothing was checked")));
}

TEST_F(RealDesign, SetsThePaceOfABenchmark) {
  // A job of the shipped writer takes four cycles, so at 4 MHz it writes a million CQEs a second.
  const Ended ended = hcasim("perf write_bw -s 8 -n 500 -Q 1 --json --rtl cqe_writer,clock=4MHz");
  EXPECT_THAT(ended.out, ContainsRegex("\"msg_rate_mpps\": 0.99")) << ended.err;
  EXPECT_THAT(hcasim("perf write_bw -n 5 --hosts 1 --link ethernet --rtl port --lockstep").err,
              HasSubstr("compared nothing"));
}

}  // namespace
}  // namespace hcasim::runner
