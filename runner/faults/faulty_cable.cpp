#include "runner/faults/faulty_cable.hpp"

#include <utility>

#include "model/wire/link_frames.hpp"

namespace hcasim::runner {

using Direction = FaultSpec::Direction;

CableTap::Ends FaultyCable::splice(Scheduler& scheduler, LinkEnd& adapter, LinkEnd& fabric) {
  return {&outbound_.emplace(*this, Direction::out, scheduler, adapter, fabric),
          &inbound_.emplace(*this, Direction::in, scheduler, fabric, adapter)};
}

void FaultyCable::unplug() {
  outbound_.reset();
  inbound_.reset();
}

FaultyCable::Lane::Lane(FaultyCable& cable, Direction direction, Scheduler& scheduler,
                        LinkEnd& from, LinkEnd& to)
    : cable_(cable),
      direction_(direction),
      scheduler_(scheduler),
      from_(from),
      to_(to),
      timer_(scheduler, Callback<>::to<&Lane::release_delayed>(this)) {}

bool FaultyCable::Lane::offer(PacketPtr& packet, Arrival arrival) {
  if (blocked_) {
    owes_resume_ = true;
    return false;
  }
  if (!exposes(*packet) || (!packet->from_block && cable_.faults_.wave_through())) {
    blocked_ = owes_resume_ = !to_.offer(packet, arrival);
    return !blocked_;
  }
  PacketPtr taken = std::move(packet);
  taken->from_block = false;
  const auto fate = cable_.faults_.fate_of(
      *taken, {cable_.host_, direction_, cable_.stretch_.ends_at_block}, scheduler_.elapsed());
  if (fate.dropped) return true;
  taken->corrupt |= fate.corrupted;
  PacketPtr copy = fate.duplicated ? clone(*taken) : nullptr;
  send({std::move(taken), arrival}, fate.delay);
  if (copy) send({std::move(copy), arrival}, fate.delay);
  drain();
  return true;
}

void FaultyCable::Lane::resume() {
  Lane& opposite = direction_ == Direction::out ? *cable_.inbound_ : *cable_.outbound_;
  opposite.blocked_ = false;
  opposite.drain();
}

bool FaultyCable::Lane::exposes(const Packet& packet) const {
  if (is_link_frame(packet)) return false;
  const Stretch& stretch = cable_.stretch_;
  return packet.from_block || (direction_ == Direction::out ? stretch.outbound : stretch.inbound);
}

void FaultyCable::Lane::send(Passing passing, Time delay) {
  if (delay == 0) return ready_.push_back(std::move(passing));
  passing.arrival.head += delay;
  passing.arrival.tail += delay;
  delayed_.emplace(scheduler_.now() + delay, std::move(passing));
  timer_.set(delayed_.begin()->first);
}

void FaultyCable::Lane::release_delayed() {
  ready_.push_back(std::move(delayed_.begin()->second));
  delayed_.erase(delayed_.begin());
  if (!delayed_.empty()) timer_.set(delayed_.begin()->first);
  drain();
}

void FaultyCable::Lane::drain() {
  while (!blocked_ && !ready_.empty()) {
    auto& [packet, arrival] = ready_.front();
    const Time late = scheduler_.now() - std::min(arrival.head, scheduler_.now());
    blocked_ = !to_.offer(packet, {arrival.head + late, arrival.tail + late});
    if (!blocked_) ready_.pop_front();
  }
  if (!blocked_ && std::exchange(owes_resume_, false)) from_.resume();
}

}  // namespace hcasim::runner
