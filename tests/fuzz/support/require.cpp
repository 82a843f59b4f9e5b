#include "tests/fuzz/support/require.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace hcasim::fuzz {

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

}  // namespace hcasim::fuzz
