#pragma once

#include "model/sim/time.hpp"

namespace hcasim::runner {

/// The unit of all times on the page.
constexpr double nanoseconds(Time time) { return static_cast<double>(time) / kNanosecond; }

}  // namespace hcasim::runner
