#include "runner/objects/address_space.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include "firmware_if/numbers.hpp"

namespace hcasim::runner {
namespace {

/// Far from where Linux puts programs, heaps and libraries, and above AddressSanitizer's shadow.
uint8_t* base() { return reinterpret_cast<uint8_t*>(0x3000'0000'0000); }

/// A multiple of the page size of any machine, so that addresses do not depend on it.
constexpr uint64_t kGranule = 64 << 10;
constexpr uint64_t kLargeBuffer = 1 << 20;
/// Registering it takes about 1/400 of that, even if no page is written.
constexpr uint64_t kMaxMemory = 1ULL << 40;

}  // namespace

AddressSpace::~AddressSpace() {
  if (used_ != 0) munmap(base(), used_);
}

Bytes AddressSpace::allocate(uint64_t size, uint32_t page_offset, Place place) {
  const uint64_t length = align_up(page_offset + size + kPageSize, kGranule);
  if (used_ + length > kMaxMemory) {
    refuse(place,
           fmt::format("with this, the buffers have more than {} GiB in all", kMaxMemory >> 30));
  }
  uint8_t* const start = base() + used_;
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  if (mmap(start, length, PROT_READ | PROT_WRITE, kFlags, -1, 0) != start) {
    refuse(place, fmt::format("cannot map {} bytes at {}: {}", size, static_cast<void*>(start),
                              std::strerror(errno)));
  }
  // Copies through large buffers spend much of their time on TLB misses otherwise.
  if (size >= kLargeBuffer) madvise(start, length, MADV_HUGEPAGE);
  used_ += length;
  return {start + page_offset, size};
}

}  // namespace hcasim::runner
