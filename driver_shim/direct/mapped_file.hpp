#pragma once

#include <sys/mman.h>

#include "driver_shim/errno_error.hpp"
#include "firmware_if/field.hpp"

namespace hcasim::shim {

/// The simulator's view of a memory file that a process maps too. The file must be sealed against
/// shrinking, or the process could make a look at it fatal.
class MappedFile {
 public:
  MappedFile(int fd, size_t size) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(pages != MAP_FAILED, ENOMEM);
    bytes_ = {static_cast<uint8_t*>(pages), size};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(bytes_.data(), bytes_.size()); }

  Bytes bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

}  // namespace hcasim::shim
