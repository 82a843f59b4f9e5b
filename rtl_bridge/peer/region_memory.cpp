#include "rtl_bridge/peer/region_memory.hpp"

namespace hcasim::rtl {

std::optional<MemoryRef> RegionMemory::find(const Region& region, uint64_t address, uint64_t size,
                                            Access right) const {
  MemoryRef place;
  if (address - region.address >= region.length ||
      units_.memory.keys.resolve({region.key, address, size, right}, {region.pd}, place))
    return std::nullopt;
  return place;
}

bool RegionMemory::read(uint64_t address, uint64_t /*user*/, Bytes bytes) {
  bool found = false;
  for (const auto& [index, region] : regions) {
    const uint64_t first = std::max(address, region.address);
    const uint64_t end = std::min(address + bytes.size(), region.address + region.length);
    if (first >= end) continue;
    const std::optional<MemoryRef> place = find(region, first, end - first, Access::local_read);
    found |=
        place && units_.dma.read(*place->pages, place->offset,
                                 bytes.subspan(first - address, end - first), DmaPurpose::payload);
  }
  return found;
}

bool RegionMemory::write(uint64_t address, uint64_t /*user*/, ConstBytes bytes) {
  for (const auto& [index, region] : regions) {
    if (const auto place = find(region, address, bytes.size(), Access::local_write))
      return units_.dma.write(*place->pages, place->offset, bytes, DmaPurpose::payload);
  }
  return false;
}

}  // namespace hcasim::rtl
