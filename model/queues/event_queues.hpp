#pragma once

#include "firmware_if/formats/contexts.hpp"
#include "firmware_if/formats/eqe.hpp"
#include "model/device/object_table.hpp"
#include "model/pcie/page_map.hpp"
#include "model/pcie/posted_writes.hpp"

namespace hcasim {

class Device;

/// A ring of EQEs, and the interrupt that tells of them.
class EventQueue {
 public:
  EventQueue(Device& device, Eqn eqn, const EqContext& context, PageMap ring);

  const EqContext& context() const { return context_; }
  void post(const Eqe& eqe);
  /// The doorbell: software has read up to `consumer`.
  void update(uint32_t consumer, bool arm);

 private:
  void land(const PostedWrite& write);
  void write_landed();
  void write(uint32_t index, const Eqe& eqe);

  Device& device_;
  Eqn eqn_;
  EqContext context_;
  PageMap ring_;
  /// Events not yet in the ring. The first `landed_` have crossed PCIe and wait for room; a real
  /// adapter would report an overrun instead.
  Fifo<Eqe> waiting_;
  size_t landed_ = 0;
  uint32_t producer_ = 0;
  uint32_t consumer_ = 0;
  bool armed_ = true;
};

class EventQueues : public ObjectTable<Eqn, EventQueue> {
 public:
  /// Sends the event types whose bits are set in `mask` to `eq`, or nowhere.
  void route(uint64_t mask, std::optional<Eqn> eq);
  void raise(EventType type, uint32_t number, uint8_t detail = 0) const;

 private:
  std::array<std::optional<Eqn>, 64> routes_;
};

}  // namespace hcasim
