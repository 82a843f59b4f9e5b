#pragma once

#include <string_view>

namespace hcasim::runner {

/// Some editors put it at the start of a file in UTF-8.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace hcasim::runner
