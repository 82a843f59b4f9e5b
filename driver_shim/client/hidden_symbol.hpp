#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cerrno>

namespace hcasim::shim {

/// The definition that ours hides. This may be called before any constructor has run.
template <auto kOurs>
auto next(const char* name, const char* library = "libibverbs.so.1") {
  static constinit std::atomic<void*> hidden{nullptr};
  void* symbol = hidden.load(std::memory_order_relaxed);
  if (symbol == nullptr) {
    symbol = dlsym(RTLD_NEXT, name);
    // RTLD_NEXT does not search a library that came in by dlopen, as under Python.
    if (symbol == nullptr) symbol = dlsym(dlopen(library, RTLD_NOW | RTLD_NOLOAD), name);
    hidden.store(symbol, std::memory_order_relaxed);
  }
  return reinterpret_cast<decltype(kOurs)>(symbol);
}

/// How a libc call fails.
inline int failure(int error) {
  errno = error;
  return -1;
}

}  // namespace hcasim::shim
