#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>

namespace hcasim::shim {

/// An open device is a memory file. Providers map their doorbell pages from its start, and this
/// lies behind them, to tell the collector where to look without its knowing the family.
struct DoorbellDirectory {
  static constexpr uint32_t kOffset = 4U << 20;
  /// Bytes 8 to 11 of an idle BlueFlame buffer. No WQE has this there, so a copy of one shows.
  static constexpr uint32_t kUntouched = 0xffffffff;
  static constexpr uint32_t kMarkOffset = 8;

  struct Register {
    uint16_t offset;
    /// The size of a doorbell: 4 or 8 bytes, which are never all zero.
    uint8_t size;
    bool takes_blueflame;
  };

  /// The pages come in groups of `group_size` bytes, one for each UAR, all with these registers.
  uint32_t group_count;
  uint32_t group_size;
  uint32_t register_count;
  std::array<Register, 5> registers;
  /// The simulator collects from the pages too, so both sides must use `take_doorbell`.
  bool watched;
};

/// Takes what a register of 4 or 8 bytes holds, if anything, and loses no store that comes
/// meanwhile.
inline std::optional<std::array<uint8_t, 8>> take_doorbell(uint8_t* place, size_t size) {
  const auto take = [](auto* word) {
    std::atomic_ref held(*word);
    return held.load(std::memory_order_relaxed) != 0 ? held.exchange(0) : 0;
  };
  const uint64_t stored = size == 4 ? std::bit_cast<uint64_t>(std::array<uint32_t, 2>{
                                          take(reinterpret_cast<uint32_t*>(place))})
                                    : take(reinterpret_cast<uint64_t*>(place));
  if (stored == 0) return std::nullopt;
  return std::bit_cast<std::array<uint8_t, 8>>(stored);
}

}  // namespace hcasim::shim
