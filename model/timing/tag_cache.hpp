#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace hcasim {

/// Knows which entries an on-chip cache would hold: four ways, with random replacement.
/// An entry that finds a free way counts as a hit, as if it were loaded when it was created.
class TagCache {
 public:
  explicit TagCache(uint32_t entries) : sets_((entries + kWays - 1) / kWays) {}

  /// Looks the entry up, and loads it if it is not there.
  bool hit(uint32_t number) { return number == latest_ || look_up(number); }

 private:
  static constexpr uint32_t kWays = 4;
  using Set = std::array<uint32_t, kWays>;

  bool look_up(uint32_t number) {
    latest_ = number;
    // Multiples of the golden ratio spread consecutive numbers evenly over any number of sets.
    const uint32_t tag = (number + 1) * 0x9e3779b1U;
    Set& set = sets_[uint64_t{tag} * sets_.size() >> 32];
    for (uint32_t& way : set) {
      if (way == 0) way = tag;
      if (way == tag) return true;
    }
    random_ = random_ * 1664525 + 1013904223;
    set[random_ >> 30] = tag;
    return false;
  }

  std::vector<Set> sets_;
  uint32_t latest_ = ~0U;
  uint32_t random_ = 1;
};

}  // namespace hcasim
