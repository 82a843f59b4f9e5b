#include "runner/output/escape.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace hcasim::runner {
namespace {

std::string dump_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// It has no early exit, and a fixed inner loop, so that the compiler tests a block at a time.
bool needs_json_escapes(std::string_view text) {
  constexpr size_t kBlock = 16;
  uint8_t found = 0;
  const auto test = [&](uint8_t c) {
    found |= (c < ' ') | (c > '~') | (c == '"') | (c == '\\') | (c == '<');
  };
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    for (size_t i = 0; i < kBlock; ++i) test(text[i]);
  }
  for (const char c : text) test(c);
  return found != 0;
}

}  // namespace

std::string json_string(std::string_view text) {
  TextBuffer out;
  return std::string((out << JsonString{text}).view());
}

TextBuffer& operator<<(TextBuffer& out, JsonString string) {
  if (!needs_json_escapes(string.text)) return out << '"' << string.text << '"';
  for (const char c : dump_string(string.text)) c == '<' ? out << "\\u003c" : out << c;
  return out;
}

std::string escape_xml(std::string_view text) {
  const std::string valid_utf8 = nlohmann::json::parse(dump_string(text));
  std::string escaped;
  for (const char letter : valid_utf8) {
    const auto byte = static_cast<uint8_t>(letter);
    if (std::string_view("<>&\"'").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", byte);
    } else if (byte < ' ' && letter != '\n' && letter != '\t') {
      // XML cannot hold these in any form.
      escaped += fmt::format("\\x{:02x}", byte);
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string csv_cell(std::string text) {
  // A spreadsheet would take it for a formula.
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace hcasim::runner
