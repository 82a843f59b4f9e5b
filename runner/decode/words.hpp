#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim::runner::decode {

/// A run of ASCII letters, digits and underscores. Quoting, time stamps' brackets and the like fall
/// between words, so a message reads the same however it was pasted.
struct Word {
  std::string_view text;
  /// All its characters, after any "0x", are hexadecimal digits.
  bool hex = false;

  std::string_view digits() const { return text.starts_with("0x") ? text.substr(2) : text; }
  std::optional<uint64_t> number(int base) const;
};

struct Line {
  /// From 1.
  size_t number = 0;
  std::string_view text;
  /// Not empty.
  std::span<const Word> words;

  /// Only its end if it is long, so that a line of many words costs no more for each.
  std::string_view before(const Word& word) const {
    constexpr size_t kLongest = 1024;
    const size_t start = word.text.data() - text.data();
    return text.substr(0, start).substr(start - std::min(start, kLongest));
  }
  std::string_view after(const Word& word) const { return {word.text.end(), text.end()}; }
};

/// Cuts a log, given in pieces of any size, into lines of words. Its memory is bounded.
class WordSplitter {
 public:
  explicit WordSplitter(std::function<void(const Line&)> on_line) : on_line_(std::move(on_line)) {}

  void feed(std::string_view piece);
  void finish();

 private:
  /// Splits the first `size` bytes that are waiting, and forgets them.
  void split(size_t size);
  void end_line(const char* start, const char* end);

  std::function<void(const Line&)> on_line_;
  std::string waiting_;
  std::vector<Word> words_;
  size_t line_number_ = 1;
};

}  // namespace hcasim::runner::decode
