#pragma once

#include <array>
#include <functional>

#include "runner/decode/words.hpp"

namespace hcasim::runner::decode {

inline constexpr size_t kRowSize = 16;

/// Sixteen bytes of a hex dump: what every driver prints on one line.
struct Row {
  std::array<uint8_t, kRowSize> bytes{};
  size_t line = 0;
  /// Its place in the dump, if the log states it.
  std::optional<uint64_t> offset;
  /// A hash of the text in front of it, which may tell the ranks of a job apart.
  size_t prefix = 0;
  /// Where several rows stand together on a line: how many there are, and how many follow it.
  size_t rows_together = 1;
  size_t rows_after = 0;
};

/// Gathers rows from groups of 1, 2, 4, 32 or more bytes in hex, also where a mailer wrapped them.
class HexRows {
 public:
  explicit HexRows(std::function<void(const Row&)> on_row) : on_row_(std::move(on_row)) {}

  /// Takes the groups of one size that start at word `index`. Returns how many words they were.
  size_t take(const Line& line, size_t index) {
    if (line.words[index].hex) return take_groups(line, index);
    filled_ = 0;
    offset_.reset();
    return 0;
  }

 private:
  size_t take_groups(const Line& line, size_t index);
  void append(const Line& line, std::span<const Word> groups);

  std::function<void(const Row&)> on_row_;
  Row row_;
  size_t filled_ = 0;
  size_t group_digits_ = 0;
  /// The word before the next group, if it could be an offset.
  std::optional<uint64_t> offset_;
  size_t offset_digits_ = 0;
};

}  // namespace hcasim::runner::decode
