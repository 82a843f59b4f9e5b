#pragma once

#include "model/pcie/pcie_link.hpp"
#include "model/timing/tag_cache.hpp"

namespace hcasim {

/// QP contexts, keys and address translations live in host memory, and the adapter caches them.
/// Each method returns when work that needs an entry at `start` can go on.
class ContextCaches {
 public:
  ContextCaches(const Scheduler& scheduler, PcieLink& pcie, const AdapterProfile& profile)
      : scheduler_(scheduler),
        pcie_(pcie),
        qps_(profile.cache.qp_contexts),
        keys_(profile.cache.keys),
        translations_(profile.cache.translations >> kLogPagesInLine),
        miss_interval_(from_ns(profile.pcie.read_latency_ns / profile.cache.parallel_misses)) {}

  Time qp(Time start, Qpn qpn) { return qps_.hit(raw(qpn)) ? start : miss(start, kQpContextBytes); }

  /// For the first byte of a message. The adapter knows how the message goes on, and fetches the
  /// later translations ahead of need.
  Time memory(Time start, uint32_t key, uint64_t address) {
    const uint32_t index = raw(index_of(key));
    if (!keys_.hit(index)) start = miss(start, kLineBytes);
    const auto line = static_cast<uint32_t>(address / (kPageSize << kLogPagesInLine));
    return translations_.hit(index * kKeySpread + line) ? start : miss(start, kLineBytes);
  }

 private:
  static constexpr uint32_t kQpContextBytes = 256;
  /// A key's entry, or the translations of eight pages.
  static constexpr uint32_t kLineBytes = 64;
  static constexpr uint32_t kLogPagesInLine = 3;
  /// Keeps the lines of different keys apart.
  static constexpr uint32_t kKeySpread = 0x85ebca6b;

  [[gnu::noinline]] Time miss(Time start, uint32_t bytes) {
    misses_.book(scheduler_.now(), miss_interval_);
    return std::max(pcie_.read(start, bytes), misses_.free_at());
  }

  const Scheduler& scheduler_;
  PcieLink& pcie_;
  TagCache qps_;
  TagCache keys_;
  TagCache translations_;
  Time miss_interval_;
  Stage misses_;
};

}  // namespace hcasim
