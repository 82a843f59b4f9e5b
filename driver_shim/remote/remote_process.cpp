#include "driver_shim/remote/remote_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <fstream>

#include "driver_shim/errno_error.hpp"

namespace hcasim::shim {

RemoteProcess::RemoteProcess(pid_t pid, UniqueFd memory, uint64_t shared_address)
    : pid_(pid),
      memory_(std::move(memory)),
      shared_file_(checked(memfd_create("hcasim-rings", MFD_CLOEXEC | MFD_ALLOW_SEALING))),
      shared_address_(shared_address) {
  // Any other file could make the simulator wait.
  struct statfs file_system{};
  checked(fstatfs(memory_.get(), &file_system));
  require(file_system.f_type == PROC_SUPER_MAGIC);

  checked(ftruncate(shared_file_.get(), SharedPages::kSize));
  // If the client could shorten the file, touching it would kill the simulator.
  checked(fcntl(shared_file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL));
  void* pages =
      mmap(nullptr, SharedPages::kSize, PROT_READ | PROT_WRITE, MAP_SHARED, shared_file_.get(), 0);
  require(pages != MAP_FAILED, ENOMEM);
  madvise(pages, SharedPages::kSize, MADV_DONTDUMP);
  shared_ = static_cast<uint8_t*>(pages);
}

RemoteProcess::~RemoteProcess() { munmap(shared_, SharedPages::kSize); }

bool RemoteProcess::read(uint64_t address, Bytes data) {
  const ssize_t done = pread(memory_.get(), data.data(), data.size(), static_cast<off_t>(address));
  gone_ |= done == 0 && !data.empty();
  return done == std::ssize(data);
}

bool RemoteProcess::write(uint64_t address, ConstBytes data) {
  const ssize_t done = pwrite(memory_.get(), data.data(), data.size(), static_cast<off_t>(address));
  gone_ |= done == 0 && !data.empty();
  // Pinned pages outlive their process, so a real adapter would notice nothing.
  return done == std::ssize(data) || gone_;
}

uint8_t* RemoteProcess::pin(uint64_t address, uint64_t length, bool writable) {
  const uint64_t offset = address - shared_address_;
  if (offset >= SharedPages::kRingsAt && offset < SharedPages::kSize &&
      length <= SharedPages::kSize - offset) {
    return shared_ + offset;
  }
  require(is_mapped(address, length, writable), EFAULT);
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

bool RemoteProcess::is_mapped(uint64_t address, uint64_t length, bool writable) const {
  const uint64_t end = address + length;
  std::ifstream maps(fmt::format("/proc/{}/maps", pid_));
  // As in "7f00c0000000-7f00c0021000 rw-p ...", in the order of the addresses.
  for (std::string line; address < end && std::getline(maps, line);) {
    char* rest = nullptr;
    const uint64_t first = std::strtoull(line.c_str(), &rest, 16);
    const uint64_t limit = std::strtoull(rest + 1, &rest, 16);
    if (limit <= address) continue;
    if (first > address || !std::string_view(rest).starts_with(writable ? " rw" : " r")) break;
    address = limit;
  }
  return address >= end;
}

}  // namespace hcasim::shim
