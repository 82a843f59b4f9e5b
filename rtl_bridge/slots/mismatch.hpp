#pragma once

#include <string>
#include <string_view>

#include "firmware_if/field.hpp"

// The words in which lockstep reports a difference.
namespace hcasim::rtl {

/// "owner: model 0x1, block 0x0"
std::string both_values(std::string_view field, uint64_t model, uint64_t block);

/// The first byte that differs, or the lengths; empty if the two are equal.
std::string first_difference(ConstBytes model, ConstBytes block);

/// Both in hexadecimal, one above the other, on lines of their own.
std::string both_dumps(ConstBytes model, ConstBytes block);

}  // namespace hcasim::rtl
