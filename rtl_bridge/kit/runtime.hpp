#pragma once

#include <verilated.h>
#include <verilated_fst_c.h>

#if VM_COVERAGE
#include <verilated_cov.h>
#endif

#include <algorithm>
#include <memory>
#include <string>

#include "abi.hpp"
#include "vpi_callbacks.hpp"

namespace hcasim::rtl::abi {

/// Thrown out of a module by an error that Verilator's runtime cannot go on after.
struct Fatal {};

/// Why the module that is being evaluated has stopped, or empty. A process that waits for time is a
/// coroutine, out of which nothing can be thrown.
extern std::string why_stopped;

/// What an instance of any module has. It is compiled once, with Verilator's runtime.
struct Instance {
  explicit Instance(const Settings& settings);
  virtual ~Instance();

  VerilatedContext context;
  std::unique_ptr<VerilatedFstC> waves;
};

template <class Model>
struct InstanceOf final : Instance {
  using Instance::Instance;
  ~InstanceOf() override {
    // The model takes its scopes out of whichever context is current.
    Verilated::threadContextp(&context);
    if (waves) waves->close();
  }

  static Instance* create(const Settings* settings) {
    auto self = std::make_unique<InstanceOf>(*settings);
    if (settings->fst_path == nullptr) return self.release();
    constexpr int kAllLevels = 99;
    self->waves = std::make_unique<VerilatedFstC>();
    self->model.trace(self->waves.get(), kAllLevels);
    self->waves->open(settings->fst_path);
    return self->waves->isOpen() ? self.release() : nullptr;
  }

  static void destroy(Instance* instance) { delete instance; }

  static const char* eval(Instance* instance, uint64_t picoseconds) {
    auto& self = *static_cast<InstanceOf*>(instance);
    for (uint64_t next = 0; (next = self.next_event()) < picoseconds;) {
      if (const char* why = self.step(next)) return why;
    }
    return self.step(picoseconds);
  }

  uint64_t next_event() {
#if HCASIM_TIMING
    if (model.eventsPending()) return std::min<uint64_t>(model.nextTimeSlot(), vpi.next_time());
#endif
    return vpi.next_time();
  }

  const char* step(uint64_t picoseconds) {
    const char* why = run(picoseconds, [this] { vpi.evaluate(model); });
    if (waves) waves->dump(picoseconds);
    return why;
  }

  static const char* finish(Instance* instance, uint64_t picoseconds) {
    auto& self = *static_cast<InstanceOf*>(instance);
    return self.run(picoseconds, [&self] {
      self.model.final();
      self.vpi.end();
    });
  }

#if VM_COVERAGE
  static void write_coverage(Instance* instance, const char* path) {
    instance->context.coveragep()->write(path);
  }
#else
  static constexpr std::nullptr_t write_coverage{};
#endif

  template <class Work>
  const char* run(uint64_t picoseconds, Work work) {
    Verilated::threadContextp(&context);
    context.time(picoseconds);
    why_stopped.clear();
    try {
      work();
    } catch (const Fatal&) {
      return why_stopped.c_str();
    }
    return why_stopped.empty() ? nullptr : why_stopped.c_str();
  }

  Model model{&context, ""};
  VpiCallbacks vpi;
};

}  // namespace hcasim::rtl::abi

/// A row of the port table that hcasim-verilate writes. `Vblock` is the Verilated class.
#define HCASIM_PORT(name, is_input, high, low)                            \
  {#name, (high) - (low) + 1, is_input, [](Instance* instance) -> void* { \
     return &static_cast<InstanceOf<Vblock>*>(instance)->model.name;      \
   }},
