#pragma once

#include <cstddef>
#include <cstdint>

namespace hcasim {

inline constexpr ptrdiff_t kCacheLine = 64;

/// Asks for the cache lines from `from` to just before `to`, in bytes from `memory`. Any address
/// will do: a prefetch never faults.
[[gnu::always_inline]] inline void prefetch(const void* memory, ptrdiff_t from, ptrdiff_t to) {
#pragma GCC unroll 4
  for (; from < to; from += kCacheLine)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<intptr_t>(memory) + from));
}

}  // namespace hcasim
