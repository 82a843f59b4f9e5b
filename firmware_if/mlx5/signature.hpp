#pragma once

#include "firmware_if/field.hpp"

namespace hcasim::mlx5 {

/// The XOR of all bytes, whose count is a multiple of 8. A signature byte makes it 0xff.
inline uint8_t xor_of(ConstBytes bytes) {
  uint64_t sum = 0;
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof sum) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    sum ^= word;
  }
  sum ^= sum >> 32;
  sum ^= sum >> 16;
  return static_cast<uint8_t>(sum ^ sum >> 8);
}

}  // namespace hcasim::mlx5
