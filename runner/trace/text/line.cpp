#include "runner/trace/text/line.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hcasim::runner {
namespace {

/// Takes the next run of characters without a space outside quotes.
std::string_view take_token(std::string_view& rest) {
  const char* const end = rest.data() + rest.size();
  const char* start = rest.data();
  while (start != end && *start == ' ') ++start;
  const char* at = start;
  for (bool quoted = false; at != end && (quoted || *at != ' '); ++at) {
    if (*at == '"') quoted = !quoted;
    if (*at == '\\' && at + 1 != end) ++at;
  }
  rest = {at, end};
  return {start, at};
}

bool needs_quotes(char c) {
  return static_cast<uint8_t>(c) <= ' ' || c == '"' || c == '\\' || c == '=' || c == '\x7f';
}

}  // namespace

std::optional<std::string_view> find(std::span<const LineField> fields, std::string_view key) {
  const auto found = std::ranges::find(fields, key, &LineField::key);
  return found == fields.end() ? std::nullopt : std::optional(found->value);
}

bool Line::parse(std::string_view line_text) {
  std::string_view rest = text = line_text;
  time = take_token(rest);
  host = take_token(rest);
  kind = take_token(rest);
  fields.clear();
  for (std::string_view token; !(token = take_token(rest)).empty();) {
    const size_t equals = token.find('=');
    if (equals == token.npos) return is_remark();
    fields.push_back({token.substr(0, equals), token.substr(equals + 1)});
  }
  return is_remark() || (!fields.empty() && time.find_first_not_of("0123456789.") == time.npos);
}

LineBuilder& LineBuilder::bytes(std::string_view key, std::span<const uint8_t> value) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* out = start(key).extend(2 * value.size());
  for (const uint8_t byte : value) {
    *out++ = kDigits[byte >> 4];
    *out++ = kDigits[byte & 0xf];
  }
  return *this;
}

LineBuilder& LineBuilder::quote(std::string_view value) {
  if (value.empty() || std::ranges::any_of(value, needs_quotes)) {
    text_ << fmt::format("{:?}", value);
  } else {
    text_ << value;
  }
  return *this;
}

}  // namespace hcasim::runner
