#include "driver_shim/remote/foreign_memory.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <fstream>

#include "driver_shim/errno_error.hpp"

namespace hcasim::shim {
namespace {

/// From here on the bulk calls are the faster.
constexpr size_t kBulkBytes = 12 << 10;
constexpr size_t kBulkPlaces = 4;

/// Whether one copy is seen before the next without a barrier.
#ifdef __x86_64__
constexpr bool kStoresKeepOrder = true;
#else
constexpr bool kStoresKeepOrder = false;
#endif

bool is_refusal(ssize_t result) { return result < 0 && (errno == EPERM || errno == ENOSYS); }

}  // namespace

ForeignMemory::ForeignMemory(pid_t pid, UniqueFd file, uint64_t landmark)
    : pid_(pid), file_(std::move(file)), landmark_(landmark) {
  // Any other file could make the simulator wait.
  struct statfs file_system{};
  checked(fstatfs(file_.get(), &file_system));
  require(file_system.f_type == PROC_SUPER_MAGIC);
}

bool ForeignMemory::read(uint64_t address, Bytes data) {
  if (data.size() >= kBulkBytes && may_use_process_id()) {
    const iovec here{data.data(), data.size()};
    const iovec there{reinterpret_cast<void*>(address), data.size()};
    const ssize_t done = process_vm_readv(pid_, &here, 1, &there, 1, 0);
    if (done == std::ssize(data)) return true;
    bulk_calls_work_ = !is_refusal(done);
  }
  return note_result(pread(file_.get(), data.data(), data.size(), static_cast<off_t>(address)),
                     data.size());
}

bool ForeignMemory::write(uint64_t address, ConstBytes data) {
  return note_result(pwrite(file_.get(), data.data(), data.size(), static_cast<off_t>(address)),
                     data.size());
}

void ForeignMemory::scatter(ConstBytes data, std::span<const iovec> places) {
  size_t done = 0;
  if ((data.size() >= kBulkBytes || places.size() >= kBulkPlaces) && may_use_process_id()) {
    const ssize_t result = write_in_bulk(data, places);
    if (result == std::ssize(data)) return;
    bulk_calls_work_ = !is_refusal(result);
    done = std::max<ssize_t>(result, 0);
  }
  size_t start = 0;
  for (const auto& [base, length] : places) {
    if (const size_t skipped = done - std::min(done, start); skipped < length)
      write(reinterpret_cast<uint64_t>(base) + skipped,
            data.subspan(start + skipped, length - skipped));
    start += length;
  }
}

ForeignMemory::Mapping ForeignMemory::inspect(uint64_t address, uint64_t length,
                                              bool for_writing) const {
  const uint64_t end = address + length;
  bool shared = false;
  std::ifstream maps(fmt::format("/proc/{}/maps", pid_));
  // As in "7f00c0000000-7f00c0021000 rw-p ...", in the order of the addresses.
  for (std::string line; address < end && std::getline(maps, line);) {
    char* rest = nullptr;
    const uint64_t first = std::strtoull(line.c_str(), &rest, 16);
    const uint64_t limit = std::strtoull(rest + 1, &rest, 16);
    const std::string_view rights(rest + 1, 4);
    if (limit <= address) continue;
    if (first > address || !rights.starts_with(for_writing ? "rw" : "r")) break;
    shared |= rights.ends_with('s');
    address = limit;
  }
  return {address >= end, shared};
}

/// The kernel pins pages for each piece on the far side, which is dear, and makes a copy for each
/// on this side, which is cheap. So neighbours are joined only there, and still land in their
/// order.
ssize_t ForeignMemory::write_in_bulk(ConstBytes data, std::span<const iovec> places) {
  here_.clear();
  there_.clear();
  auto* next = const_cast<uint8_t*>(data.data());
  const char* last_end = nullptr;
  for (const iovec& place : places) {
    here_.push_back({std::exchange(next, next + place.iov_len), place.iov_len});
    if (kStoresKeepOrder && !there_.empty() && place.iov_base == last_end) {
      there_.back().iov_len += place.iov_len;
    } else {
      there_.push_back(place);
    }
    last_end = static_cast<const char*>(place.iov_base) + place.iov_len;
  }
  return process_vm_writev(pid_, here_.data(), here_.size(), there_.data(), there_.size(), 0);
}

bool ForeignMemory::may_use_process_id() {
  if (!bulk_calls_work_) return false;
  uint8_t byte = 0;
  return read(landmark_, bytes_of(byte));
}

bool ForeignMemory::note_result(ssize_t done, size_t wanted) {
  gone_ |= done == 0 && wanted != 0;
  return done == static_cast<ssize_t>(wanted);
}

}  // namespace hcasim::shim
