#include "driver_shim/host/iommu.hpp"

#include "driver_shim/errno_error.hpp"

namespace hcasim::shim {

std::optional<Iommu::Span> Iommu::translate(BusAddress address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return std::nullopt;
  const auto& [whole, revoked] = std::prev(after)->second;
  const uint64_t page = (address - whole.first) / page_stride_;
  const bool in_gap = (address - whole.first) % page_stride_ >= kPageSize;
  if (revoked || in_gap || page >= whole.length / kPageSize) return std::nullopt;
  if (page_stride_ == kPageSize) return whole;

  Span part = whole;
  part.first += page * page_stride_;
  part.length = kPageSize;
  part.address += page * kPageSize;
  if (part.memory != nullptr) part.memory += page * kPageSize;
  return part;
}

void Iommu::revoke(const Process& process, uint64_t address, uint64_t length) {
  for (auto& [base, mapping] : mappings_) {
    const Span& span = mapping.whole;
    mapping.revoked |= span.process == &process && span.address < address + length &&
                       address < span.address + span.length;
  }
  on_unmap_();
}

DmaMemory::DmaMemory(Iommu& iommu, Process& process, uint64_t address, uint64_t length,
                     bool writable, std::optional<BusAddress> base)
    : iommu_(iommu),
      base_(base.value_or(iommu.next_)),
      page_offset_(address % kPageSize),
      page_count_(divide_up(page_offset_ + length, kPageSize)) {
  require(length != 0 && address + length > address && address + length + kPageSize > address);
  const uint64_t first = address - page_offset_;
  const uint64_t size = page_count_ * kPageSize;
  uint8_t* memory = process.pin(first, size, writable);
  iommu.mappings_.emplace_hint(iommu.mappings_.end(), base_,
                               Iommu::Mapping{{base_, size, &process, first, memory, writable}});
  // A page is left out between mappings, so that running past one faults.
  if (!base) iommu.next_ = page(page_count_ + 1);
}

DmaMemory::~DmaMemory() {
  const Iommu::Span span = iommu_.mappings_.extract(base_).mapped().whole;
  iommu_.on_unmap_();
  span.process->unpin(span.address, span.length);
}

KernelMemory::KernelMemory(Iommu& iommu, size_t size)
    : pages_(std::make_unique<Page[]>(divide_up(size, kPageSize))),
      dma_(iommu, local_process(), reinterpret_cast<uint64_t>(pages_.get()), size, true) {}

}  // namespace hcasim::shim
