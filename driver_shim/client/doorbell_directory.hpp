#pragma once

#include <array>
#include <cstdint>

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
};

}  // namespace hcasim::shim
