#pragma once

#include "firmware_if/field.hpp"

/// The subnet management packets that both families' MAD_IFC carries to the port's own agent.
namespace hcasim::mad {

inline constexpr size_t kSize = 256;
inline constexpr Field kBaseVersion = be8(0);
inline constexpr Field kClass = be8(1);
inline constexpr Field kClassVersion = be8(2);
inline constexpr Field kMethod = be8(3);
inline constexpr Field kStatus = be16(4);
inline constexpr Field kAttribute = be16(16);
inline constexpr uint32_t kData = 64;

inline constexpr uint8_t kLidRoutedClass = 0x01;
inline constexpr uint8_t kGet = 0x01;
inline constexpr uint8_t kGetResponse = 0x81;
inline constexpr uint16_t kUnsupportedAttribute = 0x0c;

inline constexpr uint16_t kNodeInfo = 0x11;
inline constexpr Field kNodeGuid = be64(kData + 12);

inline constexpr uint16_t kPortInfo = 0x15;
inline constexpr Field kLid = be16(kData + 16);
inline constexpr Field kPortNumber = be8(kData + 28);
/// 1 down, 4 active.
inline constexpr Field kPortState = bits(be8(kData + 32), 0, 4);
/// 2 polling, 5 link up.
inline constexpr Field kPhysicalState = bits(be8(kData + 33), 4, 4);
inline constexpr Field kLmc = bits(be8(kData + 34), 0, 3);

}  // namespace hcasim::mad
