#pragma once

#include "firmware_if/field.hpp"

namespace hcasim {

/// Continues the CRC-32 of the ICRC, which starts at 0 and is sent with its low byte first.
uint32_t crc32(uint32_t crc, ConstBytes bytes);

/// InfiniBand's variant CRC, which is sent with its low byte first.
uint16_t vcrc(ConstBytes bytes);

/// Continues the ones' complement sum of 16-bit words that IP, TCP and UDP use. Only the last part
/// may have an odd size.
uint16_t internet_sum(uint32_t sum, ConstBytes bytes);

/// The checksum of an IPv4 header whose own checksum field is 0.
uint16_t ipv4_checksum(ConstBytes header);

}  // namespace hcasim
