#include "runner/steps/traffic/memory_walk.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

namespace hcasim::runner {

MemoryWalk::MemoryWalk(const Buffers& buffers, uint64_t length, Place place)
    : stride_(align_up(std::max<uint64_t>(length, 1), kWriteCombiningSize)) {
  for (const Buffer* buffer : buffers) {
    buffer->require(place);
    const RegionSpec& region = buffer->spec.region;
    buffer->part(region.offset, length, place);
    const uint64_t size = buffer->part(region.offset, region.length, place).size();
    last_offset_ = std::min(last_offset_, size - std::min(size, length));
    starts_.push_back({buffer->address() + region.offset, buffer->lkey, buffer->rkey});
  }
}

const Buffers& ImpliedMemory::of(const Object& user, const std::string& pd, uint32_t count,
                                 uint64_t size, Place place, const void* owner) {
  Buffers& buffers = made_[{user.host.node, pd, count, size, owner}];
  if (!buffers.empty()) return buffers;
  total_bytes_ += count * align_up(size, kPageSize);
  if (const uint64_t most = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); total_bytes_ > most) {
    refuse(place,
           fmt::format("the messages' buffers need more than this machine's {} MiB of memory; "
                       "use shorter messages, or fewer regions or hosts",
                       most >> 20));
  }
  while (buffers.size() < count) buffers.push_back(&objects_.scratch(user, pd, size, place));
  unfilled_.insert(unfilled_.end(), buffers.begin(), buffers.end());
  return buffers;
}

// Pages that were never written would all be the kernel's one page of zeros.
void ImpliedMemory::fill() {
  for (const Buffer* buffer : std::exchange(unfilled_, {})) {
    std::memset(buffer->bytes.data(), static_cast<uint8_t>(buffer->host.node) | 0x80,
                buffer->bytes.size());
  }
}

}  // namespace hcasim::runner
