// Cycles per CPU-second of the shipped CQE writer under hcasim's harness, and under a plain SystemC
// testbench (verilator --sc, sc_clock). Both keep it busy with mlx5 completions for one CQ.
#include <Vcqe_writer.h>
#include <fmt/core.h>

#include <chrono>
#include <ctime>

#include "rtl_bridge/slots/cqe_writer_slot.hpp"

namespace hcasim::rtl {
namespace {

constexpr int kRounds = 7;
constexpr uint64_t kCyclesInRound = 500'000;
constexpr Time kPeriod = 4 * kNanosecond;
constexpr uint8_t kLogEntries = 8;

/// Binds a signal to each port, and drives those that change from one method.
class PlainTestbench : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(PlainTestbench);
  explicit PlainTestbench(const sc_core::sc_module_name& name) : sc_module(name) {
    block_.clk_i(clock_);
    for (sc_core::sc_object* port : block_.get_child_objects()) {
      tie<bool, uint32_t, uint64_t, sc_dt::sc_bv<256>, sc_dt::sc_bv<512>>(port);
    }
    for (auto* high : {&block_.family_i, &block_.cfg_bready_i, &block_.dma_tready_i,
                       &block_.evt_ready_i, &block_.cfg_awvalid_i, &block_.cfg_wvalid_i}) {
      signal_of(*high) = true;
    }
    signal_of(block_.cfg_wdata_i) = 1U << 30 | 6U << 5 | kLogEntries;
    signal_of(block_.cfg_wstrb_i) = 0xf;
    consumer_ = &signal_of(block_.cpl_consumer_i);
    wqe_index_ = &signal_of(block_.cpl_wqe_index_i);
    SC_METHOD(on_edge);
    sensitive << clock_.posedge_event();
    dont_initialize();
  }

  void run() { sc_core::sc_start(sc_core::sc_time::from_value(kCyclesInRound * kPeriod)); }

  uint32_t entries = 0;

 private:
  template <class... Types>
  void tie(sc_core::sc_object* object) {
    if (object == &block_.clk_i) return;
    (tie_port(dynamic_cast<sc_core::sc_in<Types>*>(object)), ...);
    (tie_port(dynamic_cast<sc_core::sc_out<Types>*>(object)), ...);
  }
  template <class Port>
  void tie_port(Port* port) {
    if (port == nullptr) return;
    auto signal = std::make_shared<sc_core::sc_signal<typename Port::data_type>>();
    port->bind(*signal);
    signals_.push_back(std::move(signal));
  }
  template <class T>
  static sc_core::sc_signal<T>& signal_of(sc_core::sc_in<T>& port) {
    return dynamic_cast<sc_core::sc_signal<T>&>(*port.get_interface());
  }

  void on_edge() {
    if (!block_.rst_ni) {
      signal_of(block_.rst_ni) = true;
    } else if (block_.cfg_awready_o) {
      signal_of(block_.cfg_awvalid_i) = signal_of(block_.cfg_wvalid_i) = false;
      signal_of(block_.cpl_valid_i) = true;
    } else if (block_.dma_tvalid_o && block_.dma_tlast_o) {
      *consumer_ = ++entries & kMask24;
      *wqe_index_ = entries & 0xffff;
    }
  }

  sc_core::sc_clock clock_{"clock", sc_core::sc_time::from_value(kPeriod)};
  Vcqe_writer block_{"block"};
  std::vector<std::shared_ptr<sc_core::sc_prim_channel>> signals_;
  sc_core::sc_signal<uint32_t>* consumer_;
  sc_core::sc_signal<uint32_t>* wqe_index_;
};

/// The slot as an adapter uses it, with the scheduler and all checks of the protocol.
class HarnessTestbench final : CqeOutputs {
 public:
  explicit HarnessTestbench(const Design& design)
      : slot_({design, "bench", false, {}, [](const Problem& problem) { fail(problem); }},
              scheduler_, {.family = &mlx5::family(), .core_clock_mhz = 1e6 / kPeriod},
              LinkType::infiniband, *this, nullptr) {
    slot_.open(Cqn{}, {.log_size = kLogEntries});
    ready();
  }

  void run() { scheduler_.advance_to(scheduler_.now() + kCyclesInRound * kPeriod); }

  uint32_t entries = 0;

 private:
  static void fail(const Problem& problem) { throw std::runtime_error(problem.message); }

  uint32_t consumer_index(Cqn /*cqn*/) override { return entries & kMask24; }
  void write(Cqn /*cqn*/, uint32_t /*index*/, ConstBytes /*entry*/) override { ++entries; }
  void notify(Cqn /*cqn*/) override {}
  void overrun(Cqn /*cqn*/) override {}
  void ready() override {
    while (slot_.accept(Cqn{}, next_)) ++next_.wqe_index;
  }

  Scheduler scheduler_;
  CqeWriterSlot slot_;
  Completion next_{};
};

template <class Testbench>
double cycles_per_second(Testbench& testbench) {
  const std::clock_t start = std::clock();
  testbench.run();
  return kCyclesInRound * double{CLOCKS_PER_SEC} / static_cast<double>(std::clock() - start);
}

/// As a user's block is loaded, the second time.
Design load_unchanged() {
  setenv("HCASIM_CACHE_DIR", HCASIM_CACHE_DIR, 1);
  const Choice choice{.files = {HCASIM_BLOCKS "/cqe_writer.sv"}};
  load_design(choice, HCASIM_BUILD_DIR);
  const auto start = std::chrono::steady_clock::now();
  Design design = load_design(choice, HCASIM_BUILD_DIR);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  fmt::print("RTL: loading an unchanged block takes {:.2f} s (goal: under 1)\n", taken.count());
  return design;
}

int compare() {
  const Design design = load_unchanged();
  HarnessTestbench ours(design);
  PlainTestbench plain("plain");
  double best_ours = 0;
  double best_plain = 0;
  for (int round = 0; round < kRounds; ++round) {
    best_plain = std::max(best_plain, cycles_per_second(plain));
    best_ours = std::max(best_ours, cycles_per_second(ours));
  }
  constexpr int kLostInReset = 4;
  if (ours.entries == 0 ||
      std::abs(static_cast<int>(ours.entries - plain.entries)) > kLostInReset) {
    fmt::print(stderr, "the two did unequal work: {} and {} CQEs\n", ours.entries, plain.entries);
    return 1;
  }
  fmt::print(
      "RTL: cqe_writer runs {:.1f} M cycles/s in hcasim and {:.1f} M under sc_clock: "
      "{:.1f}x (goal: 5x)\n",
      best_ours / 1e6, best_plain / 1e6, best_ours / best_plain);
  return 0;
}

}  // namespace
}  // namespace hcasim::rtl

int sc_main(int /*argc*/, char** /*argv*/) { return hcasim::rtl::compare(); }

int main(int argc, char** argv) {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 0);
  return sc_core::sc_elab_and_sim(argc, argv);
}
