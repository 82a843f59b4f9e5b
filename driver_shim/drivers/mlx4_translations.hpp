#pragma once

#include <bit>
#include <map>
#include <vector>

#include "firmware_if/mlx4/commands.hpp"

namespace hcasim::shim {

struct TranslationRange {
  uint64_t first = 0;
  uint64_t count = 0;

  uint64_t table_offset() const { return first * mlx4::write_mtt::kEntrySize; }
};

/// Hands out entries of an mlx4 adapter's translation table, in powers of two.
class TranslationAllocator {
 public:
  TranslationRange take(uint64_t entries) {
    const uint64_t count = std::bit_ceil(entries);
    std::vector<uint64_t>& reusable = released_[count];
    if (reusable.empty()) return {std::exchange(next_, next_ + count), count};
    const uint64_t first = reusable.back();
    reusable.pop_back();
    return {first, count};
  }
  void release(TranslationRange range) {
    if (range.count != 0) released_[range.count].push_back(range.first);
  }

 private:
  uint64_t next_ = 0;
  /// First entries, by size.
  std::map<uint64_t, std::vector<uint64_t>> released_;
};

}  // namespace hcasim::shim
