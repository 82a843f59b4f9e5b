#pragma once

#include <functional>

#include "driver_shim/host/iommu.hpp"

namespace hcasim::shim {

/// The adapter, as a driver sees it. The Host module implements this on its TLM sockets.
class PciFunction {
 public:
  virtual ~PciFunction() = default;
  virtual void write(uint64_t bar_address, ConstBytes data) = 0;
  virtual void read(uint64_t bar_address, Bytes data) = 0;
  virtual Iommu& iommu() = 0;
  virtual void on_interrupt(std::function<void(uint16_t vector)> handler) = 0;
};

}  // namespace hcasim::shim
