#pragma once

#include <sys/uio.h>

#include <vector>

#include "firmware_if/field.hpp"

namespace hcasim::shim {

/// Writes that wait to be made together, in their order. Neighbours are joined, but not so that the
/// last word of a message, which a program may poll, could be seen before the rest.
class HeldWrites {
 public:
  void add(uint64_t address, ConstBytes data);
  void clear();

  bool empty() const { return places_.empty(); }
  bool full() const { return size_ >= kEnoughBytes || places_.size() == kMaxPlaces; }
  /// May say yes for a gap between two writes.
  bool touches(uint64_t address, uint64_t length) const {
    return address < highest_ && lowest_ < address + length;
  }

  ConstBytes data() const { return {data_.data(), size_}; }
  std::span<const iovec> places() const { return places_; }

 private:
  /// Few enough to stay in the processor's cache.
  static constexpr size_t kEnoughBytes = 256 << 10;
  static constexpr size_t kMaxPlaces = UIO_MAXIOV;

  std::vector<uint8_t> data_;
  size_t size_ = 0;
  std::vector<iovec> places_;
  uint64_t lowest_ = ~uint64_t{0};
  uint64_t highest_ = 0;
  /// Where a write that can be joined to the last one begins, or 0.
  uint64_t joins_at_ = 0;
};

}  // namespace hcasim::shim
