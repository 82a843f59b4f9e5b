#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>

namespace hcasim::shim {

/// Lets threads of one process sleep until another process has news. It lies in shared memory.
class Nap {
 public:
  /// Comes before the last look for news, so that none is missed.
  void announce() { announced_ = 1; }
  /// `limit` is under a second.
  void take(std::chrono::nanoseconds limit) {
    const timespec time{0, limit.count()};
    syscall(SYS_futex, &announced_, FUTEX_WAIT, 1, &time);
  }
  void wake() {
    if (announced_.exchange(0) != 0) syscall(SYS_futex, &announced_, FUTEX_WAKE, INT_MAX);
  }

 private:
  std::atomic<uint32_t> announced_;
};

}  // namespace hcasim::shim
