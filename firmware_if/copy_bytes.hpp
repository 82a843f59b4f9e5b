#pragma once

#include <algorithm>

#include "firmware_if/field.hpp"

namespace hcasim {

/// Copies all of `from` to the start of `to`. GCC 12's std::ranges::copy goes byte by byte when it
/// is given a span's iterators.
inline void copy_bytes(ConstBytes from, Bytes to) {
  std::copy_n(from.data(), from.size(), to.first(from.size()).data());
}

}  // namespace hcasim
