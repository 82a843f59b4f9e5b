#pragma once

#include <vector>

#include "firmware_if/field.hpp"

/// What each file in targets/ defines.
namespace hcasim::fuzz {

using Input = std::vector<uint8_t>;

/// Well-formed inputs, from which the others are made.
std::vector<Input> seeds();

/// Takes any bytes, and is called many times in one process. A fault ends the process.
void run(ConstBytes input);

}  // namespace hcasim::fuzz
