#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hcasim::rtl {

struct NamedValue {
  std::string_view name;
  uint64_t value;
};
using Values = std::vector<NamedValue>;

/// Works out numbers and names joined by C's `| ^ & == != << >> + - * !` and parentheses, in 64
/// bits without sign. Throws a Refusal.
uint64_t evaluate(std::string_view expression, const Values& values);

}  // namespace hcasim::rtl
