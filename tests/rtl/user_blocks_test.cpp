#include "tests/rtl/rtl_workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class UserBlock : public RtlWorkspace {
 protected:
  static void shell(const std::string& command) {
    ASSERT_EQ(std::system((command + " >shell.log 2>&1").c_str()), 0) << contents_of("shell.log");
  }
};

TEST_F(UserBlock, IsCachedUntilAFileThatItUsesChanges) {
  std::filesystem::rename("my", "my blocks");
  std::filesystem::create_directory_symlink("my blocks", "my");
  const std::string run = "owner_bit.yaml --rtl 'doorbell=my blocks/doorbell.sv'";
  EXPECT_THAT(expect_status(0, run), HasSubstr("Verilating"));
  EXPECT_THAT(expect_status(0, run), Not(HasSubstr("Verilating")));
  edit({"hcasim_assert.svh", "prop) else", "0) else"});
  EXPECT_THAT(expect_status(1, run), HasSubstr("Assertion failed"));
}

TEST_F(UserBlock, TakesAFileListWithTopParametersAndClock) {
  edit({"icrc_checker.sv", "module icrc_checker", "module mine"});
  shell("(sed -i 's/\\.clk_i,/.clk_i(aclk),/; s/ clk_i,/ aclk,/' my/icrc_checker.sv)");
  write("my/other.sv", "module other; endmodule\n");
  write("my/files.f", "// Relative to this list.\nicrc_checker.sv\nother.sv\n");
  const std::string run = "vlan_completion.yaml --lockstep --rtl port=my/files.f";
  EXPECT_THAT(expect_status(2, run), HasSubstr("Multiple top level modules"));
  EXPECT_THAT(expect_status(2, run + ",top=mine,Bytes=4"), HasSubstr("not found in the design"));
  expect_status(0, run + ",top=mine,DataBytes=3,clock=400MHz,clock_port=aclk");
}

TEST_F(UserBlock, WrongPortsAreNamed) {
  edit({"doorbell.sv", "[23:0] db_uar_o", "[15:0] db_uar_o"});
  edit({"doorbell.sv", "output logic        db_arm_o", "input  logic        scan_i"});
  edit({"doorbell.sv", "assign db_arm_o       = doorbell_q.arm;", ""});
  EXPECT_THAT(expect_status(2, "owner_bit.yaml --rtl doorbell=my/doorbell.sv"),
              AllOf(HasSubstr("db_uar_o is an output of 16 bits, and must be an output of 24 bits"),
                    HasSubstr("db_arm_o is missing"),
                    HasSubstr("scan_i is an input that the slot does not drive")));
}

TEST_F(UserBlock, WhatItLacksIsRefusedByName) {
  edit({"doorbell.sv", "mlx4: 1'b1, mlx5: 1'b1, blueflame: 1'b1", "mlx5: 1'b1"});
  EXPECT_THAT(
      expect_status(2, "owner_bit.yaml --rtl doorbell=my/doorbell.sv"),
      AllOf(HasSubstr("needs the feature 'mlx4'"), HasSubstr("needs the feature 'blueflame'")));

  write("cqs.yaml",
        "adapter: connectx-5\nsteps: [{poll: {cq: a, expect: []}}]\n"
        "cqs: {a: {host: left}, b: {host: left}, c: {host: left}}\n");
  EXPECT_THAT(expect_status(2, "cqs.yaml --rtl cqe_writer,LogCqs=1"),
              HasSubstr("no room for 3 CQs"));
}

TEST_F(UserBlock, BadOptionsAreExplained) {
  write("broken.sv", "module broken(\n");
  write("empty.so", "");
  std::filesystem::create_directory("w.right.doorbell.fst");
  for (const auto& [options, explanation] : std::vector<std::pair<std::string, std::string>>{
           {"--rtl cqe", "one of cqe_writer, doorbell, port"},
           {"--rtl doorbell=", "'' is neither a file"},
           {"--rtl port=mine.sv", "(icrc_checker)"},
           {"--rtl doorbell=broken.sv", "broken.sv:"},
           {"--rtl doorbell=empty.so", "empty.so"},
           {"--rtl doorbell,clock=clk", "clock_port="},
           {"--rtl doorbell,stall_cycles=-1", "whole number"},
           {"--rtl doorbell,reset_port=rst_ni:0", "NAME:high"},
           {"--rtl doorbell,tie=family_i:1", "family_i would have two drivers"},
           {"--rtl doorbell,tie=family_i:one", "tie=NAME:VALUE"},
           {"--rtl doorbell,power_up=0", "zeros, ones or random"},
           {"--rtl doorbell --rtl doorbell,host=left", "already has a block"},
           {"--rtl doorbell --adapter connectx-3 --fst w.fst", "cannot write the waves"},
           {"--rtl doorbell --fst -", "name a file"},
           {"--lockstep", "--rtl"},
       }) {
    EXPECT_THAT(expect_status(2, "owner_bit.yaml " + options), HasSubstr(explanation)) << options;
  }
}

TEST_F(UserBlock, WorksWithAnInstalledHcasim) {
  shell(HCASIM_CMAKE " --install '" HCASIM_BUILD_DIR "' --prefix prefix");
  const std::string run = "prefix/bin/hcasim run owner_bit.yaml --lockstep --rtl ";
  shell(run + "cqe_writer");
  EXPECT_THAT(contents_of("shell.log"), Not(HasSubstr("Verilating")));

  // Alone, so that it needs the installed package and include file.
  std::filesystem::copy("my/doorbell.sv", "mine.sv");
  shell(run + "doorbell=mine.sv");

  write("CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.25)
project(user NONE)
find_package(hcasim_rtl REQUIRED)
hcasim_add_rtl_block(mine SOURCES mine.sv TOP doorbell)
)");
  lend_runtime("out/cache");
  shell(HCASIM_CMAKE " -B out -DCMAKE_PREFIX_PATH=\"$PWD/prefix\"");
  shell(HCASIM_CMAKE " --build out");
  shell(run + "doorbell=out/mine.so");
}

}  // namespace
}  // namespace hcasim::runner
