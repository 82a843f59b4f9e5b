#pragma once

#include <cstdint>
#include <utility>

#ifdef HCASIM_VPI
#include <verilated_vpi.h>

// A design need not have any.
extern "C" [[gnu::weak]] void (*vlog_startup_routines[])();
#endif

namespace hcasim::rtl::abi {

#ifdef HCASIM_VPI

/// Verilator leaves it to the main loop to call what a design has registered through VPI.
class VpiCallbacks {
 public:
  static constexpr bool kInUse = true;

  static uint64_t next_time() { return VerilatedVpi::cbNextDeadline(); }

  template <class Model>
  void evaluate(Model& model) {
    if (!std::exchange(started_, true)) start();
    VerilatedVpi::callTimedCbs();
    do {
      model.eval();
    } while (VerilatedVpi::callValueCbs() || VerilatedVpi::callCbs(cbReadWriteSynch));
    VerilatedVpi::callCbs(cbReadOnlySynch);
  }

  static void end() { VerilatedVpi::callCbs(cbEndOfSimulation); }

 private:
  static void start() {
    for (auto* routine = vlog_startup_routines; routine != nullptr && *routine != nullptr;
         ++routine)
      (*routine)();
    VerilatedVpi::callCbs(cbStartOfSimulation);
  }

  bool started_ = false;
};

#else

struct VpiCallbacks {
  static constexpr bool kInUse = false;

  static uint64_t next_time() { return UINT64_MAX; }
  template <class Model>
  static void evaluate(Model& model) {
    model.eval();
  }
  static void end() {}
};

#endif

}  // namespace hcasim::rtl::abi
