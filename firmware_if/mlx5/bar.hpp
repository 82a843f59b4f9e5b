#pragma once

#include "firmware_if/formats/doorbell.hpp"

// The adapter's BAR: the initialisation segment, then UAR pages.
namespace hcasim::mlx5 {

namespace init_segment {
/// The part that the model has; the rest reads as zero.
inline constexpr size_t kSize = 0x240;
inline constexpr uint32_t kCommandQueueAt = 0x10;
inline constexpr uint32_t kCommandDoorbellAt = 0x18;
/// The queue's address shares its low 12 bits with the two fields below.
inline constexpr Field kCommandQueue = be64(kCommandQueueAt);
inline constexpr Field kLogCommandQueueSize = bits(be32(0x14), 4, 4);
inline constexpr Field kLogCommandStride = bits(be32(0x14), 0, 4);
/// A bit for each entry of the queue.
inline constexpr Field kCommandDoorbell = be32(kCommandDoorbellAt);
/// Writing `kSoftwareReset` here takes the adapter back to where it was at power-on.
inline constexpr Field kInterface = bits(be32(0x14), 8, 3);
inline constexpr uint32_t kSoftwareReset = 7;
/// Counts the cycles of the core clock, in 64 bits.
inline constexpr uint32_t kTimerAt = 0x1000;
/// Goes up for as long as the firmware runs.
inline constexpr uint32_t kHealthCounterAt = 0x1010;
}  // namespace init_segment

/// UAR n is page n of the BAR; the first pages belong to the initialisation segment.
inline constexpr uint32_t kFirstUar = 16;
inline constexpr uint32_t kUarCount = 8192;

inline constexpr uint32_t kCqDoorbell = 0x20;
inline constexpr uint32_t kEqArmDoorbell = 0x40;
inline constexpr uint32_t kEqUpdateDoorbell = 0x48;
inline constexpr uint32_t kBlueFlameRegisters = 0x800;

namespace eq_doorbell {
inline constexpr Field kEqn = be8(0);
inline constexpr Field kConsumer = be24(1);
}  // namespace eq_doorbell

constexpr uint64_t uar_address(Uar uar) { return uint64_t{raw(uar)} * kPageSize; }

Doorbell decode_doorbell(uint64_t address, ConstBytes data);

}  // namespace hcasim::mlx5
