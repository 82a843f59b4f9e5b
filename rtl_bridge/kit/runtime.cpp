#include "runtime.hpp"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "console.hpp"

namespace {

/// Verilator prints an error, and then calls one of the functions that stop the module.
std::string last_error;

[[noreturn]] void stop(const char* file, int line, const std::string& what) {
  const std::string place = *file != 0 ? file + (':' + std::to_string(line)) + ": " : "";
  throw hcasim::rtl::abi::Stop{last_error.empty() ? place + what : std::exchange(last_error, {})};
}

}  // namespace

// What a module displays goes to standard error, since standard output may be JSON.
void hcasim_rtl_printf(const char* format, ...) {
  char* buffer = nullptr;
  va_list arguments;
  va_start(arguments, format);
  const int size = vasprintf(&buffer, format, arguments);
  va_end(arguments);
  if (size < 0) return;
  const std::string text = buffer;
  std::free(buffer);

  for (const std::string mark : {"] %Error: ", "] %Fatal: "}) {
    const size_t at = text.find(mark);
    if (at == std::string::npos) continue;
    last_error = text.substr(0, text.find_last_not_of('\n') + 1).substr(at + mark.size());
    return;
  }
  std::fputs(text.c_str(), stderr);
}

void vl_stop(const char* file, int line, const char* /*scope*/) { stop(file, line, "$stop"); }
void vl_finish(const char* file, int line, const char* /*scope*/) { stop(file, line, "$finish"); }
void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  stop(file, line, message);
}

namespace hcasim::rtl::abi {

Instance::Instance(uint32_t seed) {
  constexpr int kRandomValues = 2;
  context.threads(1);
  context.traceEverOn(true);
  context.randReset(kRandomValues);
  // Verilator takes 0 for "not repeatable".
  context.randSeed(static_cast<int>(seed >> 1 | 1));
}

Instance::~Instance() = default;

}  // namespace hcasim::rtl::abi
