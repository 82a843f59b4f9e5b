#include "runtime.hpp"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "console.hpp"

namespace {

/// Verilator prints an error, and then calls one of the functions that stop the module.
std::string last_error;

void stop(const char* file, int line, const std::string& what) {
  const bool has_place = file != nullptr && *file != 0;
  const std::string place = has_place ? file + (':' + std::to_string(line)) + ": " : "";
  const std::string error = std::exchange(last_error, {});
  std::string& why = hcasim::rtl::abi::why_stopped;
  if (why.empty()) why = error.empty() ? place + what : error;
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
  throw hcasim::rtl::abi::Fatal{};
}

namespace hcasim::rtl::abi {

std::string why_stopped;

Instance::Instance(const Settings& settings) {
  context.threads(1);
  context.traceEverOn(true);
  context.randReset(static_cast<int>(settings.power_up));
  // Verilator takes 0 for "not repeatable".
  context.randSeed(static_cast<int>(settings.seed >> 1 | 1));
  context.commandArgs(static_cast<int>(settings.plusarg_count), settings.plusargs);
}

Instance::~Instance() = default;

}  // namespace hcasim::rtl::abi
