#pragma once

#include <string>

#include "runner/output/text_buffer.hpp"

// Keeps a user's text as text. In JSON and XML, each byte that is not UTF-8 becomes U+FFFD.
namespace hcasim::runner {

/// With its quotes. It is also safe inside an HTML script element.
std::string json_string(std::string_view text);

/// The same, for a TextBuffer.
struct JsonString {
  std::string_view text;
};
TextBuffer& operator<<(TextBuffer& out, JsonString string);

/// An array, with `to_json(item)` for each item.
template <class Range, class ToJson>
std::string json_list(const Range& items, ToJson to_json) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",\n").append(to_json(item));
  return '[' + text + ']';
}

/// Safe between tags and in a quoted attribute, of XML or HTML.
std::string escape_xml(std::string_view text);

std::string csv_cell(std::string text);

}  // namespace hcasim::runner
