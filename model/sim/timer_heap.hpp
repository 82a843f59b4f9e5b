#pragma once

#include <algorithm>
#include <vector>

#include "model/sim/time.hpp"

namespace hcasim {

class Timer;

/// A binary heap from which any timer can leave. Timers are known by small numbers, so that sifting
/// touches two dense arrays and none of the timers, which in a large fabric are not in the cache.
class TimerHeap {
 public:
  uint32_t enrol(Timer* timer) {
    if (free_ids_.empty()) {
      free_ids_.push_back(timers_.size());
      timers_.emplace_back();
      positions_.emplace_back();
      keys_.push_back(kEnd);
    }
    const uint32_t id = free_ids_.back();
    free_ids_.pop_back();
    timers_[id] = timer;
    return id;
  }
  void dismiss(uint32_t id) { free_ids_.push_back(id); }

  bool empty() const { return size_ == 0; }
  Time next() const { return static_cast<Time>(keys_.front() >> 64); }

  void push(uint32_t id, Time due) { rise(size_++, Key{due} << 64 | (order_++ << kIdBits | id)); }
  void remove(uint32_t id) { close_gap(positions_[id]); }
  Timer& pop() {
    Timer& first = *timers_[id_in(keys_.front())];
    close_gap(0);
    if (!empty()) __builtin_prefetch(timers_[id_in(keys_.front())]);
    return first;
  }

  template <class Predicate>
  bool all_of(Predicate holds) const {
    return std::all_of(keys_.begin(), keys_.begin() + size_,
                       [&](Key key) { return holds(*timers_[id_in(key)]); });
  }

 private:
  /// The time, the order of setting and the id. One comparison of these has no branch to
  /// mispredict.
  using Key = __uint128_t;
  static constexpr uint32_t kIdBits = 24;
  /// Fills the array past the heap, so that a node with one child needs no case of its own.
  static constexpr Key kEnd = ~Key{0};

  static uint32_t id_in(Key key) { return static_cast<uint32_t>(key) & ((1U << kIdBits) - 1); }

  /// The gap goes down to a leaf without a look at the last key, which mostly belongs near there.
  [[gnu::always_inline]] void close_gap(uint32_t gap) {
    const uint32_t size = --size_;
    const Key last = keys_[size];
    keys_[size] = kEnd;
    if (gap == size) return;
    for (uint32_t child = 2 * gap + 1; child < size; child = 2 * gap + 1) {
      child += keys_[child + 1] < keys_[child] ? 1 : 0;
      place(gap, keys_[child]);
      gap = child;
    }
    rise(gap, last);
  }

  [[gnu::always_inline]] void rise(uint32_t gap, Key key) {
    for (; gap > 0 && key < keys_[(gap - 1) / 2]; gap = (gap - 1) / 2)
      place(gap, keys_[(gap - 1) / 2]);
    place(gap, key);
  }

  void place(uint32_t position, Key key) {
    keys_[position] = key;
    positions_[id_in(key)] = position;
  }

  /// A place for each timer, and one more.
  std::vector<Key> keys_{kEnd};
  uint32_t size_ = 0;
  uint64_t order_ = 0;
  // By id.
  std::vector<Timer*> timers_;
  std::vector<uint32_t> positions_;
  std::vector<uint32_t> free_ids_;
};

}  // namespace hcasim
