#include "model/wire/checksums.hpp"

#include <isa-l/crc.h>

#include <array>

namespace hcasim {
namespace {

/// x^16 + x^12 + x^3 + x + 1, reflected. ISA-L has no CRC with this polynomial.
constexpr uint16_t kVcrcPolynomial = 0xd008;
constexpr size_t kSlices = sizeof(uint64_t);

/// Row n holds the remainder of each byte followed by n zero bytes.
constexpr auto kVcrcTables = [] {
  std::array<std::array<uint16_t, 256>, kSlices> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint16_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * kVcrcPolynomial;
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

uint32_t crc32(uint32_t crc, ConstBytes bytes) {
  return crc32_gzip_refl(crc, bytes.data(), bytes.size());
}

uint16_t vcrc(ConstBytes bytes) {
  uint16_t crc = 0xffff;
  for (; bytes.size() >= kSlices; bytes = bytes.subspan(kSlices)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), kSlices);
    word = le64toh(word) ^ crc;
    crc = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kSlices; ++i) crc ^= kVcrcTables[kSlices - 1 - i][word >> 8 * i & 0xff];
  }
  for (const uint8_t byte : bytes) crc = crc >> 8 ^ kVcrcTables[0][(crc ^ byte) & 0xff];
  return ~crc;
}

uint16_t ipv4_checksum(ConstBytes header) {
  uint32_t sum = 0;
  for (uint32_t offset = 0; offset < header.size(); offset += 2) sum += be16(offset).get(header);
  sum = (sum & 0xffff) + (sum >> 16);
  return ~(sum + (sum >> 16));
}

}  // namespace hcasim
