#include "driver_shim/remote/held_writes.hpp"

#include <algorithm>
#include <cstring>

namespace hcasim::shim {
namespace {

/// The adapter writes a word that may be polled by itself, and no longer than this.
constexpr size_t kPolledSize = 8;
constexpr uint64_t kCacheLine = 64;

}  // namespace

void HeldWrites::add(uint64_t address, ConstBytes data) {
  if (data.empty()) return;
  if (data_.size() < size_ + data.size()) data_.resize(size_ + data.size());
  std::memcpy(&data_[size_], data.data(), data.size());
  size_ += data.size();

  const uint64_t end = address + data.size();
  const bool polled = data.size() <= kPolledSize;
  // One copy fills a cache line from its start, but may take several lines in any order.
  const auto in_one_line = [&] {
    return (address - places_.back().iov_len) / kCacheLine == (end - 1) / kCacheLine;
  };
  if (!places_.empty() && address == joins_at_ && (!polled || in_one_line())) {
    places_.back().iov_len += data.size();
  } else {
    places_.push_back({reinterpret_cast<void*>(address), data.size()});
  }
  joins_at_ = polled ? 0 : end;
  lowest_ = std::min(lowest_, address);
  highest_ = std::max(highest_, end);
}

void HeldWrites::clear() {
  size_ = 0;
  places_.clear();
  lowest_ = ~uint64_t{0};
  highest_ = 0;
}

}  // namespace hcasim::shim
