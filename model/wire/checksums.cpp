#include "model/wire/checksums.hpp"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <bit>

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

uint16_t internet_sum(uint32_t sum, ConstBytes bytes) {
  // The sum does not depend on byte order, so words are added as they lie, two at a time.
  uint64_t total = htobe32(sum);
  uint32_t words = 0;
  for (; bytes.size() >= sizeof words; bytes = bytes.subspan(sizeof words)) {
    std::memcpy(&words, bytes.data(), sizeof words);
    total += words;
  }
  std::array<uint8_t, sizeof words> tail{};
  std::ranges::copy(bytes, tail.begin());
  total += std::bit_cast<uint32_t>(tail);
  while (total > 0xffff) total = (total & 0xffff) + (total >> 16);
  return be16toh(total);
}

uint16_t ipv4_checksum(ConstBytes header) { return ~internet_sum(0, header); }

}  // namespace hcasim
