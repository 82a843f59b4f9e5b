#include "model/queues/event_queues.hpp"

#include "model/device/device.hpp"

namespace hcasim {

EventQueue::EventQueue(Device& device, Eqn eqn, const EqContext& context, PageMap ring)
    : device_(device), eqn_(eqn), context_(context), ring_(std::move(ring)) {
  // The entries of the lap before the first: to software the ring is empty.
  for (uint32_t index = 0; index >> context_.log_size == 0; ++index) write(index, {.owner = true});
}

void EventQueue::post(const Eqe& eqe) {
  waiting_.push(eqe);
  const Time lands = device_.pcie.write(device_.now(), device_.family.eqe_size);
  device_.posted.add(lands).land = Callback<const PostedWrite&>::to<&EventQueue::land>(this);
}

void EventQueue::update(uint32_t consumer, bool arm) {
  consumer_ = consumer;
  armed_ |= arm;
  write_landed();
}

void EventQueue::land(const PostedWrite& /*write*/) {
  ++landed_;
  write_landed();
}

void EventQueue::write_landed() {
  const auto unread = [this] { return (producer_ - consumer_) & kMask24; };
  for (; landed_ != 0 && unread() >> context_.log_size == 0; --landed_) {
    Eqe eqe = waiting_.take();
    eqe.owner = (producer_ >> context_.log_size & 1) != 0;
    write(producer_++, eqe);
    device_.reporter.emit(EqeEvent{eqn_, eqe});
  }
  if (!armed_ || unread() == 0) return;
  armed_ = false;
  device_.bus.interrupt(context_.vector);
  device_.note_entry_written();
}

void EventQueue::write(uint32_t index, const Eqe& eqe) {
  std::array<uint8_t, kMaxCqeSize> storage{};
  const Bytes entry = Bytes(storage).first(device_.family.eqe_size);
  pack(device_.family.eqe, eqe, entry);
  const uint64_t slot = index & ((1U << context_.log_size) - 1);
  device_.dma.write_tail_last<1>(ring_, slot * entry.size(), entry, DmaPurpose::eqe);
}

void EventQueues::route(uint64_t mask, std::optional<Eqn> eq) {
  for (size_t type = 0; type < routes_.size(); ++type) {
    if ((mask >> type & 1) != 0) routes_[type] = eq;
  }
}

void EventQueues::raise(EventType type, uint32_t number, uint8_t detail) const {
  const std::optional<Eqn> route = routes_[raw(type)];
  if (EventQueue* queue = route ? find(*route) : nullptr) queue->post({type, number, detail});
}

}  // namespace hcasim
