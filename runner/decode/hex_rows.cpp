#include "runner/decode/hex_rows.hpp"

#include <algorithm>
#include <cctype>

namespace hcasim::runner::decode {
namespace {

constexpr size_t kRowDigits = 2 * kRowSize;
constexpr size_t kWordDigits = 8;

bool is_group_size(size_t digits) {
  return digits == 2 || digits == 4 || digits == kWordDigits ||
         (digits % kRowDigits == 0 && digits > kRowDigits);
}

bool joins(char mark, char beyond) {
  return (mark == '.' || mark == '-' || mark == '/') &&
         std::isalnum(static_cast<uint8_t>(beyond)) != 0;
}

/// Whether a word is bytes of a dump, and not an offset or the start of a date or time.
bool is_group(const Line& line, const Word& word) {
  if (!word.hex || !is_group_size(word.digits().size())) return false;
  const std::string_view after = line.after(word);
  return !after.starts_with(':') && (after.size() < 2 || !joins(after[0], after[1]));
}

/// A date, a process id, or the end of a time or name; but also a group behind grep's "file-12-".
bool may_be_prefix(const Line& line, const Word& word) {
  const std::string_view before = line.before(word);
  return (before.size() > 1 && joins(before.back(), before[before.size() - 2])) ||
         line.after(word).starts_with(']') || (word.text.starts_with("20") && word.number(10) > 99);
}

uint8_t digit_value(char digit) { return (digit & 0xf) + (digit > '9' ? 9 : 0); }

}  // namespace

size_t HexRows::take_groups(const Line& line, size_t index) {
  std::span<const Word> groups = line.words.subspan(index);
  const Word& first = groups.front();
  const size_t digits = first.digits().size();
  const size_t count =
      std::ranges::find_if_not(groups,
                               [&](const Word& word) {
                                 return word.digits().size() == digits && is_group(line, word);
                               }) -
      groups.begin();
  groups = groups.first(count);

  if (count * digits % kRowDigits == digits && filled_ == 0 && may_be_prefix(line, first)) {
    groups = groups.subspan(1);
  }
  // What ended the line before a whole row was not the start of one.
  if (digits != group_digits_ || groups.size() * digits == kRowDigits) filled_ = 0;
  group_digits_ = digits;
  if (count == 0) filled_ = 0;
  append(line, groups);

  offset_ = count <= 1 && digits >= 4 ? first.number(16) : std::nullopt;
  offset_digits_ = digits;
  return count;
}

void HexRows::append(const Line& line, std::span<const Word> groups) {
  if (groups.empty()) return;
  const size_t rows = (2 * filled_ + groups.size() * group_digits_) / kRowDigits;
  if (filled_ == 0) {
    // Before words, a short number is a rank.
    const bool has_offset = offset_ && *offset_ % kRowSize == 0 &&
                            (group_digits_ < kWordDigits || offset_digits_ >= kWordDigits);
    const Word* start = groups.data() - (has_offset && groups.data() != line.words.data());
    row_.line = line.number;
    row_.offset = has_offset ? offset_ : std::nullopt;
    row_.prefix = rows == 0 ? 0 : std::hash<std::string_view>()(line.before(*start));
  }
  row_.rows_together = row_.rows_after = rows;
  for (const Word& group : groups) {
    const std::string_view digits = group.digits();
    for (size_t at = 0; at < digits.size(); at += 2) {
      row_.bytes[filled_++] = digit_value(digits[at]) << 4 | digit_value(digits[at + 1]);
      if (filled_ < kRowSize) continue;
      --row_.rows_after;
      on_row_(row_);
      filled_ = 0;
      row_.line = line.number;
      if (row_.offset) *row_.offset += kRowSize;
    }
  }
}

}  // namespace hcasim::runner::decode
