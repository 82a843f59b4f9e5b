#include "runner/trace/text/line.hpp"

#include <fmt/compile.h>

#include <charconv>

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

void append_number(std::string& text, uint64_t value, int base) {
  std::array<char, 20> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), value, base).ptr;
  text.append(digits.data(), end - digits.data());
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

LineBuilder& LineBuilder::word(std::string_view value) {
  text_ += ' ';
  quote(value);
  return *this;
}

LineBuilder& LineBuilder::text(std::string_view key, std::string_view value) {
  start(key);
  quote(value);
  return *this;
}

LineBuilder& LineBuilder::number(std::string_view key, uint64_t value) {
  start(key);
  append_number(text_, value, 10);
  return *this;
}

LineBuilder& LineBuilder::hex(std::string_view key, uint64_t value) {
  start(key);
  if (value != 0) text_ += "0x";
  append_number(text_, value, 16);
  return *this;
}

LineBuilder& LineBuilder::bytes(std::string_view key, std::span<const uint8_t> value) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  start(key);
  text_.resize(text_.size() + 2 * value.size());
  char* out = text_.data() + text_.size() - 2 * value.size();
  for (const uint8_t byte : value) {
    *out++ = kDigits[byte >> 4];
    *out++ = kDigits[byte & 0xf];
  }
  return *this;
}

LineBuilder& LineBuilder::time(std::string_view key, Time value) {
  start(key);
  append_time(text_, value);
  return *this;
}

void LineBuilder::start(std::string_view key) {
  text_ += ' ';
  text_ += key;
  text_ += '=';
}

void LineBuilder::quote(std::string_view value) {
  if (value.empty() || std::ranges::any_of(value, needs_quotes)) {
    text_ += fmt::format("{:?}", value);
  } else {
    text_ += value;
  }
}

void append_time(std::string& text, Time time, size_t width) {
  std::array<char, 24> digits;
  const char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}.{:03}"), time / kNanosecond,
                                   time % kNanosecond);
  const size_t size = end - digits.data();
  text.append(std::max(width, size) - size, ' ').append(digits.data(), size);
}

}  // namespace hcasim::runner
