#include "model/sim/scheduler.hpp"

#include <algorithm>

namespace hcasim {

void Timer::set(Time due) {
  endless_ = false;
  scheduler_.heap_of(*this).put(*this, std::max(due, scheduler_.now_), scheduler_.order_++);
}

void Timer::set_endless(Time due) {
  const Time grain = scheduler_.endless_grain_;
  set((due + grain - 1) / grain * grain);
  endless_ = true;
}

void Timer::cancel() {
  if (pending()) scheduler_.heap_of(*this).remove(position_);
}

inline void Scheduler::Heap::put(Timer& timer, Time due, uint64_t order) {
  if (timer.pending()) remove(timer.position_);
  entries_.emplace_back();
  rise(entries_.size() - 1, {order, due, &timer});
}

void Scheduler::Heap::remove(uint32_t position) {
  entries_[position].timer->position_ = Timer::kUnset;
  const Entry last = entries_.back();
  entries_.pop_back();
  if (position < entries_.size()) settle(position, last);
}

/// The hole goes down to a leaf without a look at the entry, which mostly belongs near there.
[[gnu::always_inline]] inline void Scheduler::Heap::settle(uint32_t position, Entry entry) {
  const size_t size = entries_.size();
  for (uint32_t child = 2 * position + 1; child + 1 < size; child = 2 * position + 1) {
    child += entries_[child + 1].before(entries_[child]) ? 1 : 0;
    place(position, entries_[child]);
    position = child;
  }
  if (2 * position + 2 == size) {
    place(position, entries_.back());
    position = size - 1;
  }
  rise(position, entry);
}

[[gnu::always_inline]] inline void Scheduler::Heap::rise(uint32_t position, Entry entry) {
  while (position > 0 && entry.before(entries_[(position - 1) / 2])) {
    place(position, entries_[(position - 1) / 2]);
    position = (position - 1) / 2;
  }
  place(position, entry);
}

/// Member by member: a wider copy of an entry that was just written stalls the processor.
[[gnu::always_inline]] inline void Scheduler::Heap::place(uint32_t position, Entry entry) {
  Entry& slot = entries_[position];
  slot.order = entry.order;
  slot.due = entry.due;
  slot.timer = entry.timer;
  entry.timer->position_ = position;
}

Scheduler::Outcome Scheduler::run(Time limit) {
  note_progress();
  for (stopping_ = false; !stopping_;) {
    if (idle()) return Outcome::idle;
    if (!fire_next(limit)) {
      move_to(limit);
      return Outcome::limit;
    }
  }
  return Outcome::stopped;
}

void Scheduler::advance_to(Time time) {
  while (fire_next(time)) {
  }
  move_to(time);
}

bool Scheduler::idle() const {
  return work_.entries().empty() && std::ranges::all_of(timeouts_.entries(), [this](auto& entry) {
           return entry.timer->endless_ && entry.timer->fired_in_epoch_ == epoch_;
         });
}

inline bool Scheduler::fire_next(Time limit) {
  Heap& heap = timeouts_.next() < work_.next() ? timeouts_ : work_;
  const Time due = heap.next();
  if (due > limit || due == kNever) return false;
  if (due > horizon_) {
    // Other processes may set earlier timers meanwhile, so the caller looks again.
    catch_up_(due);
    return true;
  }
  Timer& timer = *heap.entries().front().timer;
  heap.remove(0);
  now_ = due;
  timer.fired_in_epoch_ = epoch_;
  timer.callback_();
  return true;
}

void Scheduler::move_to(Time time) {
  if (time > horizon_) catch_up_(time);
  now_ = std::max(now_, time);
}

}  // namespace hcasim
