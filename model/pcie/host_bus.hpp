#pragma once

#include "firmware_if/numbers.hpp"

namespace hcasim {

/// A range of bus addresses that the host treats alike, remembered from one access to the next.
struct DmaWindow {
  BusAddress first = 0;
  BusAddress last = 0;
  /// The memory at `first`; null if the range has to be reached by transactions.
  uint8_t* memory = nullptr;
  bool writable = false;
  uint64_t generation = 0;
};

/// The host, as the device sees it. The Adapter module implements this on its TLM sockets.
class HostBus {
 public:
  virtual ~HostBus() = default;
  virtual bool read(BusAddress address, Bytes data) = 0;
  virtual bool write(BusAddress address, ConstBytes data) = 0;
  virtual DmaWindow window_at(BusAddress address) = 0;
  virtual void interrupt(uint16_t vector) = 0;
};

}  // namespace hcasim
