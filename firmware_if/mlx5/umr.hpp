#pragma once

#include "firmware_if/formats/wqe.hpp"

namespace hcasim::mlx5 {

inline constexpr uint8_t kUmrOpcode = 0x25;

/// A UMR WQE changes a key. After the control segment come a segment that says what is to change,
/// a key context with the new values, and a translation list.
Fault decode_umr(SegmentReader& reader, SendWqe& wqe);

/// Reads a translation list, of a UMR WQE or of CREATE_MKEY: parts of other keys, which a header
/// may have repeated. With `part_length` their own lengths do not count. False if it contradicts
/// itself.
bool decode_key_list(ConstBytes entries, std::optional<uint64_t> part_length, KeyList& list);

}  // namespace hcasim::mlx5
