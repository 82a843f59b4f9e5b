#pragma once

#include <infiniband/mlx5dv.h>

#include <cstdint>
#include <vector>

namespace hcasim {

/// Bytes that are put together from the providers' structures.
struct Segments {
  template <class Segment>
  Segments& operator<<(const Segment& segment) {
    const auto* start = reinterpret_cast<const uint8_t*>(&segment);
    bytes.insert(bytes.end(), start, start + sizeof segment);
    return *this;
  }
  Segments& operator<<(const Segments& more) {
    bytes.insert(bytes.end(), more.bytes.begin(), more.bytes.end());
    return *this;
  }
  std::vector<uint8_t> bytes;
};

/// The same in both families.
inline mlx5_wqe_data_seg data_segment(uint32_t key, uint64_t address, uint32_t length) {
  return {htobe32(length), htobe32(key), htobe64(address)};
}

}  // namespace hcasim
