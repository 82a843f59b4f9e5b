// A bench in the cqe_writer slot, which drives the pins of the shipped block by itself.

#include <dlfcn.h>

#include "rtl_bridge/harness/pin.hpp"
#include "rtl_bridge/kit/abi.hpp"
#include "tests/bench_interface/bench.hpp"

namespace hcasim::runner {
namespace {

using testing::HasSubstr;

class CompletionBench : public BenchTest {
 protected:
  CompletionBench() {
    for (const rtl::abi::Port& port : std::span(module_.ports, module_.port_count))
      pins_[port.name] = {port.storage(block_), port.width};
    for (const char* ready : {"cfg_bready_i", "dma_tready_i", "evt_ready_i"}) pins_[ready].set(1);
  }
  ~CompletionBench() override { module_.destroy(block_); }

  int write_completions() {
    return play([this](bool resets) {
      if (resets) reset();
      if (valids_.empty()) drive();
      module_.eval(block_, now);
      monitor();
      std::vector<std::string> taken;
      for (const std::string& prefix : valids_) {
        if (get(prefix + "ready_o") != 0) taken.push_back(prefix);
      }
      clock();
      for (const std::string& prefix : taken) {
        pins_.at(prefix + "valid_i").set(0);
        std::erase(valids_, prefix);
      }
      return valids_.empty() && get("idle_o") != 0;
    });
  }

  std::function<void(Item&)> change_entry = [](Item& /*entry*/) {};

 private:
  uint64_t get(const std::string& name) const { return pins_.at(name).get(); }

  void clock() {
    for (const int level : {1, 0}) {
      pins_.at("clk_i").set(level);
      module_.eval(block_, now);
    }
  }

  void reset() {
    pins_.at("family_i").set(hcasim_family(bench));
    pins_.at("rst_ni").set(0);
    module_.eval(block_, now);
    clock();
    pins_.at("rst_ni").set(1);
  }

  void drive() {
    const std::optional<Item> job = receive();
    if (!job) return;
    for (const auto& [name, value] : job->fields)
      pins_.at(job->channel + '_' + name + "_i").set(value);
    std::ranges::copy(job->data, pins_.at("cpl_payload_i").lanes().begin());
    valids_ = {job->channel + '_'};
    if (job->channel == "cfg") valids_ = {"cfg_aw", "cfg_w"};
    for (const std::string& prefix : valids_) pins_.at(prefix + "valid_i").set(1);
  }

  void monitor() {
    if (get("cfg_bvalid_o") != 0) send({"cfg", {}, {{"bresp", get("cfg_bresp_o")}}});
    if (get("evt_valid_o") != 0)
      send({"evt", {}, {{"cq", get("evt_cq_o")}, {"overrun", get("evt_overrun_o")}}});
    if (get("dma_tvalid_o") == 0) return;
    if (entry_.data.empty()) {
      entry_.fields = {{"tdest", get("dma_tdest_o")},
                       {"tuser", get("dma_tuser_o")},
                       {"entries", get("dma_entries_o")}};
    }
    std::ranges::copy(pins_.at("dma_tdata_o").lanes(), std::back_inserter(entry_.data));
    if (get("dma_tlast_o") == 0) return;
    change_entry(entry_);
    send(entry_);
    entry_.data.clear();
  }

  const rtl::abi::Module& module_ = *static_cast<const rtl::abi::Module*>(
      dlsym(dlopen(HCASIM_CQE_WRITER, RTLD_NOW), rtl::abi::kSymbol));
  const rtl::abi::Settings settings_{};
  rtl::abi::Instance* block_ = module_.create(&settings_);
  std::map<std::string, rtl::Pin> pins_;
  /// The handshakes of the job that is on offer.
  std::vector<std::string> valids_;
  Item entry_{"dma"};
};

TEST_F(CompletionBench, ItsCqesAreWhatTheProvidersPoll) {
  std::filesystem::copy(HCASIM_SOURCE_DIR "/configs/scenarios/cq", "cq");
  open("cqe_writer", "owner_bit.yaml cq/arm_next.yaml cq/resize.yaml cq/compression.yaml");
  EXPECT_EQ(write_completions(), HCASIM_PASSED) << hcasim_message();
}

TEST_F(CompletionBench, TakesRandomWork) {
  write("random.yaml", R"(
adapter: [connectx-3, connectx-5]
hosts: {left: {}}
steps: [{random: {slot: cqe_writer, jobs: 400, cqs: 8}}]
)");
  open("cqe_writer", "random.yaml");
  EXPECT_EQ(write_completions(), HCASIM_PASSED) << hcasim_message();
}

TEST_F(CompletionBench, AWrongOwnerBitIsNamed) {
  change_entry = [](Item& entry) { entry.data.back() &= ~1; };
  open("cqe_writer", "owner_bit.yaml --adapter connectx-5");
  EXPECT_EQ(write_completions(), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("entry 4 differs in owner: model 0x1, block 0x0"));
  open("cqe_writer,lockstep=off", "owner_bit.yaml --adapter connectx-5");
  EXPECT_EQ(write_completions(), HCASIM_FAILED);
  EXPECT_THAT(hcasim_message(), HasSubstr("did not come"));
}

TEST_F(CompletionBench, WhatItLacksIsRefused) {
  open("cqe_writer,features=0x1", "owner_bit.yaml");
  EXPECT_EQ(write_completions(), HCASIM_REFUSED);
  EXPECT_THAT(hcasim_message(), HasSubstr("needs the feature 'mlx5'"));
}

}  // namespace
}  // namespace hcasim::runner
