#include "runner/decode/words.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace hcasim::runner::decode {
namespace {

/// A longer line is cut at a space.
constexpr size_t kLongestLine = 1 << 20;

enum CharacterClass : uint8_t { kInWord = 1, kHexDigit = 2, kSpecial = 4 };

constexpr auto kClasses = [] {
  std::array<uint8_t, 256> classes{};
  for (int c = 0; c < 26; ++c) classes['a' + c] = classes['A' + c] = kInWord | (c < 6) * kHexDigit;
  for (int c = '0'; c <= '9'; ++c) classes[c] = kInWord | kHexDigit;
  classes['_'] = kInWord;
  for (const uint8_t c : std::string_view("\n\r\\#\x1b")) classes[c] = kSpecial;
  return classes;
}();

uint8_t class_of(char c) { return kClasses[static_cast<uint8_t>(c)]; }

/// Reads the word at `at`. Something that is not part of a word must follow it.
Word read_word(const char* at) {
  const char* const digits = at[0] == '0' && at[1] == 'x' ? at + 2 : at;
  const char* end = digits;
  uint8_t shared = kHexDigit;
  for (; (class_of(*end) & kInWord) != 0; ++end) shared &= class_of(*end);
  return {{at, end}, shared != 0 && end != digits};
}

/// Something that would cling to the next word.
struct Escape {
  size_t size = 1;
  bool breaks_line = false;
};

/// Knows a terminal's colours, and the line breaks of JSON strings and of syslog.
Escape read_escape(std::string_view text) {
  if (text.starts_with("\x1b[")) {
    const size_t last = text.find_first_not_of("0123456789;?", 2);
    if (last < text.size() && (class_of(text[last]) & kInWord) != 0) return {last + 1};
  }
  if (text.starts_with("\\n") || text.starts_with("\\r")) return {2, true};
  if (text.starts_with("\\t")) return {2};
  if (text.starts_with("#012")) return {4, true};
  return {1, text[0] == '\n' || text[0] == '\r'};
}

}  // namespace

std::optional<uint64_t> Word::number(int base) const {
  const std::string_view all = digits();
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(all.begin(), all.end(), value, base);
  if (error != std::errc() || end != all.end()) return std::nullopt;
  return value;
}

void WordSplitter::feed(std::string_view piece) {
  const size_t old_size = waiting_.size();
  waiting_ += piece;
  // Only ASCII matters, so without its zeros UTF-16 reads as well as UTF-8.
  if (piece.find('\0') != std::string_view::npos) {
    waiting_.erase(std::remove(waiting_.begin() + old_size, waiting_.end(), '\0'), waiting_.end());
  }
  const size_t newline = std::string_view(waiting_).substr(old_size).rfind('\n');
  if (newline != std::string_view::npos) return split(old_size + newline + 1);
  if (waiting_.size() < kLongestLine) return;
  const size_t gap = waiting_.find_last_of(waiting_.find('\r') == std::string::npos ? ' ' : '\r');
  split(gap == std::string::npos ? waiting_.size() : gap + 1);
}

void WordSplitter::finish() { split(waiting_.size()); }

void WordSplitter::split(size_t size) {
  const char* const end = waiting_.data() + size;
  const char* line = waiting_.data();
  for (const char* at = line; at < end;) {
    const uint8_t kind = class_of(*at);
    if (kind == 0) {
      ++at;
    } else if (kind != kSpecial) {
      at += words_.emplace_back(read_word(at)).text.size();
    } else {
      const Escape escape = read_escape({at, end});
      if (escape.breaks_line) {
        end_line(line, at);
        line = at + escape.size;
      }
      line_number_ += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
      at += escape.size;
    }
  }
  end_line(line, end);
  waiting_.erase(0, size);
}

void WordSplitter::end_line(const char* start, const char* end) {
  if (!words_.empty()) on_line_({line_number_, {start, end}, words_});
  words_.clear();
}

}  // namespace hcasim::runner::decode
