#pragma once

#include <algorithm>
#include <vector>

#include "model/pcie/host_bus.hpp"

namespace hcasim {

/// Where a ring or a region lies on the bus. Pages that are neighbours there form one extent.
class PageMap {
 public:
  struct Extent {
    uint64_t offset;
    uint64_t length;
    BusAddress address;
  };

  PageMap() = default;
  PageMap(BusAddress address, uint64_t length) { append(address, length); }

  void append(BusAddress address, uint64_t length) {
    if (!extents_.empty() && extents_.back().address + extents_.back().length == address) {
      extents_.back().length += length;
    } else {
      extents_.push_back({size_, length, address});
    }
    size_ += length;
  }
  /// Makes offset 0 the byte that is `bytes` into the first page.
  void skip(uint64_t bytes) { skipped_ = std::min(bytes, size_); }

  uint64_t size() const { return size_ - skipped_; }
  bool covers(uint64_t offset, uint64_t length) const {
    return offset <= size() && length <= size() - offset;
  }

  /// The rest of the extent that holds `offset`, which is below `size()`.
  Extent from(uint64_t offset) const {
    const uint64_t position = offset + skipped_;
    const Extent& extent =
        extents_.size() == 1
            ? extents_.front()
            : *(std::ranges::upper_bound(extents_, position, {}, &Extent::offset) - 1);
    const uint64_t into = position - extent.offset;
    return {offset, extent.length - into, extent.address + into};
  }

 private:
  friend class Dma;

  // What Dma learned last: offsets from `direct_begin_` to `direct_end_` are at `direct_`.
  uint8_t* direct_ = nullptr;
  uint64_t direct_begin_ = 0;
  uint64_t direct_end_ = 0;
  DmaWindow window_;

  std::vector<Extent> extents_;
  uint64_t size_ = 0;
  uint64_t skipped_ = 0;
};

}  // namespace hcasim
