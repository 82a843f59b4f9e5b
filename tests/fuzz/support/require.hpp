#pragma once

#include <string_view>

namespace hcasim::fuzz {

/// Ends the process, as a sanitizer would, if a promise is broken.
void require(bool holds, std::string_view promise);

}  // namespace hcasim::fuzz
