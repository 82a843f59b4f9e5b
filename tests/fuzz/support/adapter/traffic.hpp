#pragma once

#include "tests/fuzz/support/adapter/connection.hpp"

namespace hcasim::fuzz {

/// Short scripts of well-formed work for a `Connection`, which together use every operation that
/// it has.
std::vector<Script> sample_traffic(const Setup& setup);

}  // namespace hcasim::fuzz
