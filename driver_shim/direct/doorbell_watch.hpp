#pragma once

#include "driver_shim/direct/ring_recovery.hpp"
#include "driver_shim/memory_file.hpp"
#include "driver_shim/uverbs/doorbell_pages.hpp"
#include "driver_shim/uverbs/ib_device.hpp"

namespace hcasim::shim {

/// Collects the doorbells of an open device whose process rings them itself. No call follows such a
/// store, so the simulator has to keep looking. A BlueFlame copy may be found half-written, so only
/// its first 8 bytes are forwarded, and the adapter fetches the WQE.
class DoorbellWatch {
 public:
  DoorbellWatch(IbDevice& device, DoorbellPages& pages);

  // Both pass over an object that is no queue.
  void add(const Object& object);
  void remove(const Object& object);

  /// Returns whether there were any.
  bool collect();
  /// A store at this offset of the pages.
  void forward(uint32_t offset, ConstBytes data);

 private:
  std::optional<WatchedQueue> describe(const Object& object) const;

  const Family& family_;
  DoorbellPages& pages_;
  MappedFile memory_;
  RingRecovery recovery_;
};

}  // namespace hcasim::shim
