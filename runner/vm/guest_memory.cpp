#include "runner/vm/guest_memory.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <system_error>

namespace hcasim::runner {

void GuestMemory::map(std::span<const Range> ranges) {
  unmap();
  for (const auto& [first, size, file, offset] : ranges) {
    // DMA past the file's end would raise SIGBUS.
    if (struct stat facts{}; fstat(file, &facts) != 0 || offset < 0 || offset > facts.st_size ||
                             size > static_cast<uint64_t>(facts.st_size - offset))
      throw std::runtime_error("QEMU has announced more of the guest's memory than its file holds");
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    if (memory == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map the guest's memory");
    mappings_.push_back({first, {static_cast<uint8_t*>(memory), size}});
  }
}

const GuestMemory::Mapping* GuestMemory::find(BusAddress address) const {
  for (const Mapping& mapping : mappings_) {
    if (address - mapping.first < mapping.bytes.size()) return &mapping;
  }
  return nullptr;
}

void GuestMemory::unmap() {
  for (const Mapping& mapping : mappings_) munmap(mapping.bytes.data(), mapping.bytes.size());
  mappings_.clear();
}

}  // namespace hcasim::runner
