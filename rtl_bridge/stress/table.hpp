#pragma once

#include <functional>

#include "rtl_bridge/stress/dice.hpp"

// For blocks that keep a table of queues.
namespace hcasim::rtl {

/// How many places there are, up to `most`.
inline uint32_t largest_table(uint32_t most, const std::function<bool(uint32_t place)>& holds) {
  uint32_t least = 1;
  while (least < most) {
    const uint32_t count = (least + most + 1) / 2;
    holds(count - 1) ? least = count : most = count - 1;
  }
  return least;
}

/// A few places are busy at a time. They often differ in one bit, as those that alias would. Place
/// 0 is always among them.
class BusyFew {
 public:
  explicit BusyFew(uint32_t places) : places_(places) {}

  uint32_t pick(Dice& dice) {
    uint32_t& busy = busy_.at(dice.below(busy_.size()));
    if (dice.one_in(50)) {
      const uint32_t neighbour =
          busy_.at(dice.below(busy_.size())) ^ 1U << dice.below(std::bit_width(places_));
      busy = (dice.flip() ? neighbour : dice.below(places_)) % places_;
    }
    return dice.one_in(8) ? 0 : busy;
  }

 private:
  uint32_t places_;
  std::array<uint32_t, 4> busy_{};
};

}  // namespace hcasim::rtl
