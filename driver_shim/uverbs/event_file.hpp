#pragma once

#include <map>

#include "driver_shim/host/process.hpp"

namespace hcasim::shim {

/// A completion channel, or a context's asynchronous events: a pipe of fixed-size records, each of
/// which starts with the 64-bit handle of the object that it is about.
class EventFile {
 public:
  EventFile(Process& process, size_t record_size);

  /// The descriptor's number in the process.
  int fd() const { return user_fd_; }
  void post(ConstBytes record);
  /// Takes back the unread events of an object that is going away, and returns how many the
  /// process has read. libibverbs waits until that many are acknowledged.
  uint32_t retire(uint64_t user_handle);

 private:
  size_t record_size_;
  /// Both ends of the pipe, without blocking.
  UniqueFd pipe_;
  int user_fd_;
  std::map<uint64_t, uint32_t> posted_;
};

}  // namespace hcasim::shim
