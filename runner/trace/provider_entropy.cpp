#include "runner/trace/provider_entropy.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <random>

namespace hcasim::runner {
namespace {

std::optional<std::mt19937_64> generator;

}  // namespace

void seed_provider_entropy(uint64_t seed) { generator.emplace(seed); }

/// Takes the place of the C library's.
extern "C" ssize_t getrandom(void* buffer, size_t length, unsigned flags) {
  if (!generator) return syscall(SYS_getrandom, buffer, length, flags);
  std::generate_n(static_cast<uint8_t*>(buffer), length, std::ref(*generator));
  return static_cast<ssize_t>(length);
}

}  // namespace hcasim::runner
