#include "runner/steps/traffic/memory_walk.hpp"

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
  while (buffers.size() < count) {
    Buffer& buffer = objects_.scratch(user, pd, size, place);
    // Pages that were never written would all be the kernel's one page of zeros.
    std::memset(buffer.bytes.data(), static_cast<uint8_t>(user.host.node) | 0x80, size);
    buffers.push_back(&buffer);
  }
  return buffers;
}

}  // namespace hcasim::runner
