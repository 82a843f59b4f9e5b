#include "driver_shim/preload/ring_arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "firmware_if/numbers.hpp"

namespace hcasim::shim {

void RingArena::use(uint8_t* start, size_t size) {
  start_ = unused_ = start;
  end_ = start + size;
  free_.clear();
}

void* RingArena::take(size_t size) {
  // Pages that are never touched cost nothing, and few sizes make reuse simple.
  size = std::bit_ceil(std::max<size_t>(size, kPageSize));
  uint8_t* pages = nullptr;
  if (const auto reusable = free_.find(size); reusable != free_.end()) {
    pages = free_.extract(reusable).mapped();
  } else if (size <= static_cast<size_t>(end_ - unused_) &&
             mprotect(unused_, size, PROT_READ | PROT_WRITE) == 0) {
    pages = std::exchange(unused_, unused_ + size);
  } else {
    void* own = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (own == MAP_FAILED) return nullptr;
    pages = static_cast<uint8_t*>(own);
  }
  taken_[pages] = size;
  return pages;
}

void RingArena::give_back(void* pages) {
  const auto entry = taken_.extract(static_cast<uint8_t*>(pages));
  if (entry.empty()) return;
  const size_t size = entry.mapped();
  if (entry.key() < start_ || entry.key() >= end_) {
    munmap(pages, size);
    return;
  }
  // The kernel refuses this for locked memory.
  if (madvise(pages, size, MADV_REMOVE) != 0) std::fill_n(entry.key(), size, 0);
  free_.emplace(size, entry.key());
}

}  // namespace hcasim::shim
