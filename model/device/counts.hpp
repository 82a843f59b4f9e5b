#pragma once

#include "firmware_if/counters.hpp"
#include "firmware_if/field.hpp"

namespace hcasim {

/// The counts below `kEnd`.
template <Count kEnd>
struct CountsBelow : std::array<uint64_t, raw(kEnd)> {
  uint64_t& of(Count count) { return (*this)[raw(count)]; }
};

/// Of the port, and of all QPs that the adapter ever had.
using AdapterCounts = CountsBelow<Count::end>;
using QpCounts = CountsBelow<kFirstPortCount>;

}  // namespace hcasim
