#pragma once

#include <cstdint>

// Between hcasim and a shared object that holds one Verilated module. Only C types cross it, so
// the two may come from different compilers and hcasim needs nothing of Verilator.
namespace hcasim::rtl::abi {

inline constexpr uint32_t kVersion = 3;
inline constexpr const char* kSymbol = "hcasim_rtl_module";

struct Instance;

struct Port {
  const char* name;
  uint32_t width;
  bool is_input;
  /// The value is in the smallest of 1, 2, 4 and 8 bytes that holds it, or else in 32-bit words,
  /// lowest first. The bits above the width are 0.
  void* (*storage)(Instance* instance);
};

/// What registers hold before reset, numbered as in Verilator.
enum class PowerUp : uint8_t { zeros, ones, random };

struct Settings {
  uint32_t seed;
  PowerUp power_up;
  /// May be null.
  const char* fst_path;
  const char** plusargs;
  uint32_t plusarg_count;
};

struct Module {
  uint32_t version;
  const Port* ports;
  uint32_t port_count;
  /// Returns null if the waves cannot be written.
  Instance* (*create)(const Settings* settings);
  void (*destroy)(Instance* instance);
  /// Lets the module answer its inputs. Returns null; or why it stopped, such as an assertion.
  const char* (*eval)(Instance* instance, uint64_t picoseconds);
  /// Runs its `final` blocks. Returns as `eval` does.
  const char* (*finish)(Instance* instance, uint64_t picoseconds);
  /// In Verilator's format. Null if the module was built without coverage.
  void (*write_coverage)(Instance* instance, const char* path);
  /// VPI knows of one simulation, so each instance then needs its own copy of the shared object.
  bool uses_vpi;
};

}  // namespace hcasim::rtl::abi
