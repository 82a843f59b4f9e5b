#pragma once

#include <string>

namespace hcasim::runner {

/// The text as a JSON string, with its quotes. It is also safe inside an HTML script element.
std::string json_string(std::string_view text);

/// An array, with `to_json(item)` for each item.
template <class Range, class ToJson>
std::string json_list(const Range& items, ToJson to_json) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",\n").append(to_json(item));
  return '[' + text + ']';
}

}  // namespace hcasim::runner
