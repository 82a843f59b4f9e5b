#pragma once

#include <map>

#include "model/transport/units.hpp"
#include "rtl_bridge/harness/axi_memory.hpp"
#include "rtl_bridge/peer/facts.hpp"

namespace hcasim::rtl {

/// A host's memory regions, at the addresses by which software knows them.
class RegionMemory final : public AxiTarget {
 public:
  /// Of the host's adapter, which has the regions' pages.
  explicit RegionMemory(const TransportUnits& units) : units_(units) {}

  /// A beat may overhang a region. The bytes outside are 0.
  bool read(uint64_t address, uint64_t user, Bytes bytes) override;
  bool write(uint64_t address, uint64_t user, ConstBytes bytes) override;

  std::map<KeyIndex, Region> regions;

 private:
  std::optional<MemoryRef> find(const Region& region, uint64_t address, uint64_t size,
                                Access right) const;

  const TransportUnits& units_;
};

}  // namespace hcasim::rtl
