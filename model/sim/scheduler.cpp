#include "model/sim/scheduler.hpp"

#include <algorithm>

namespace hcasim {

void Timer::set(Time due) {
  endless_ = false;
  scheduler_.heap_of(*this).put({std::max(due, scheduler_.now_), scheduler_.order_++, this});
}

void Timer::cancel() {
  if (pending()) scheduler_.heap_of(*this).remove(position_);
}

void Scheduler::Heap::put(const Entry& entry) {
  if (entry.timer->pending()) return settle(entry.timer->position_, entry);
  entries_.emplace_back();
  settle(entries_.size() - 1, entry);
}

void Scheduler::Heap::remove(uint32_t position) {
  entries_[position].timer->position_ = Timer::kUnset;
  const Entry last = entries_.back();
  entries_.pop_back();
  if (position < entries_.size()) settle(position, last);
}

inline void Scheduler::Heap::settle(uint32_t position, const Entry& entry) {
  while (position > 0 && entry.before(entries_[(position - 1) / 2])) {
    place(position, entries_[(position - 1) / 2]);
    position = (position - 1) / 2;
  }
  const size_t size = entries_.size();
  for (uint32_t child = 2 * position + 1; child < size; child = 2 * position + 1) {
    if (child + 1 < size && entries_[child + 1].before(entries_[child])) ++child;
    if (!entries_[child].before(entry)) break;
    place(position, entries_[child]);
    position = child;
  }
  place(position, entry);
}

inline void Scheduler::Heap::place(uint32_t position, const Entry& entry) {
  entries_[position] = entry;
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
