#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hcasim::runner {

/// Keeps a bounded part of a long run's lines: its start, its end, and what surrounds the first
/// errors between them. A short run is kept whole.
class EventSample {
 public:
  struct Kept {
    /// Its place among all lines, from 0.
    uint64_t ordinal;
    std::string text;
  };

  explicit EventSample(size_t most) : most_(most), recent_(std::max<size_t>(most / 4, 1)) {}

  void add(std::string_view text, bool is_error);
  uint64_t count() const { return count_; }
  /// In order. Ends the sample.
  const std::vector<Kept>& finish();

 private:
  /// Keeps those of the last `lines` that are not kept yet.
  void keep_recent(size_t lines);

  size_t most_;
  std::vector<Kept> kept_;
  /// A ring.
  std::vector<std::string> recent_;
  uint64_t count_ = 0;
  uint64_t keep_until_ = 0;
};

}  // namespace hcasim::runner
