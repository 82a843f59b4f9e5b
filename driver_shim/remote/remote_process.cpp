#include "driver_shim/remote/remote_process.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "driver_shim/errno_error.hpp"
#include "firmware_if/numbers.hpp"

namespace hcasim::shim {
namespace {

/// A read that follows on the last one takes this many times its size, and a page at least.
constexpr uint64_t kAheadFactor = 16;
constexpr uint64_t kMaxAhead = 64 << 10;

}  // namespace

void RemoteProcesses::settle() {
  for (RemoteProcess* process : unsettled_) process->write_payload();
  for (RemoteProcess* process : unsettled_) process->write_rings();
  unsettled_.clear();
}

uint64_t RemoteProcesses::epoch() const {
  uint64_t sum = 0;
  for (const RemoteProcess* process : all_)
    sum += process->doorbells().posts_begun.load(std::memory_order_acquire);
  return sum;
}

RemoteProcess::RemoteProcess(RemoteProcesses& others, pid_t pid, UniqueFd memory,
                             uint64_t shared_address)
    : others_(others),
      pid_(pid),
      memory_(pid, std::move(memory), shared_address),
      shared_address_(shared_address) {
  madvise(shared_.bytes().data(), SharedPages::kSize, MADV_DONTDUMP);
  others.all_.push_back(this);
}

RemoteProcess::~RemoteProcess() {
  others_.settle();
  std::erase(others_.all_, this);
  for (RemoteProcess* other : others_.all_) other->ahead_.size = 0;
}

bool RemoteProcess::dma_read(uint64_t address, Bytes data, uint64_t pinned_end) {
  const bool follows = address - std::exchange(last_read_end_, address + data.size()) < kPageSize;
  if (others_.posts_are_unseen_) ahead_.size = 0;
  if (const Bytes copy = ahead_.part(address, data.size());
      !copy.empty() && ahead_.epoch == others_.epoch()) {
    std::ranges::copy(copy, data.begin());
    return true;
  }
  uint64_t size = data.size();
  if (follows && !shares_memory_ && !others_.posts_are_unseen_) {
    const uint64_t wanted = std::clamp<uint64_t>(kAheadFactor * size, kPageSize, kMaxAhead);
    size = std::max(size, std::min(wanted, pinned_end - address));
  }
  if (shares_memory_ || payload_.touches(address, size)) settle();
  if (size > data.size()) {
    ahead_.data.resize(kMaxAhead);
    ahead_.epoch = others_.epoch();
    ahead_.address = address;
    ahead_.size = memory_.read(address, Bytes(ahead_.data).first(size)) ? size : 0;
    if (ahead_.size != 0) {
      std::memcpy(data.data(), ahead_.data.data(), data.size());
      return true;
    }
  }
  return memory_.read(address, data);
}

bool RemoteProcess::dma_write(uint64_t address, ConstBytes data) {
  if (payload_.empty() && ring_entries_.empty()) others_.unsettled_.push_back(this);
  HeldWrites& held = in_rings(address, data.size()) != nullptr ? ring_entries_ : payload_;
  held.add(address, data);
  if (const Bytes copy = ahead_.part(address, data.size()); !copy.empty()) {
    // A run of atomics then needs no system call for each.
    std::ranges::copy(data, copy.begin());
  } else if (address < ahead_.address + ahead_.size && ahead_.address < address + data.size()) {
    ahead_.size = 0;
  }
  if (held.full()) settle();
  return true;
}

uint8_t* RemoteProcess::pin(uint64_t address, uint64_t length, bool writable) {
  if (uint8_t* memory = in_rings(address, length)) return memory;
  const ForeignMemory::Mapping mapping = memory_.inspect(address, length, writable);
  require(mapping.accessible, EFAULT);
  shares_memory_ |= mapping.shared;
  return nullptr;
}

int RemoteProcess::install(UniqueFd fd) {
  require(spare_fd_ >= 0, EMFILE);
  installed_ = std::move(fd);
  return std::exchange(spare_fd_, -1);
}

FileId RemoteProcess::identify(int fd) {
  struct stat status{};
  require(stat(fmt::format("/proc/{}/fd/{}", pid_, fd).c_str(), &status) == 0, EBADF);
  return {status.st_dev, status.st_ino};
}

uint8_t* RemoteProcess::in_rings(uint64_t address, uint64_t length) const {
  const uint64_t offset = address - shared_address_;
  const bool inside = offset >= SharedPages::kRingsAt && offset < SharedPages::kSize &&
                      length <= SharedPages::kSize - offset;
  return inside ? &shared_.bytes()[offset] : nullptr;
}

void RemoteProcess::write_payload() {
  memory_.scatter(payload_.data(), payload_.places());
  payload_.clear();
}

void RemoteProcess::write_rings() {
  if (ring_entries_.empty()) return;
  const uint8_t* next = ring_entries_.data().data();
  for (const auto& [base, length] : ring_entries_.places()) {
    // An entry ends in the byte that hands it over.
    if (uint8_t* place = in_rings(reinterpret_cast<uint64_t>(base), length)) {
      std::memcpy(place, next, length - 1);
      std::atomic_ref(place[length - 1]).store(next[length - 1], std::memory_order_release);
    }
    next += length;
  }
  ring_entries_.clear();
  doorbells().client_naps.wake();
}

}  // namespace hcasim::shim
