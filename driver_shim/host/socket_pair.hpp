#pragma once

#include <sys/socket.h>

#include "driver_shim/host/process.hpp"

namespace hcasim::shim {

/// A stream of bytes to a descriptor in a process. It is a socket and not a pipe, since only a
/// socket polls as readable when the simulator has died. No call waits, whatever the process makes
/// of its descriptor.
class SocketPair {
 public:
  explicit SocketPair(Process& process, int type = SOCK_STREAM);

  /// The descriptor's number in the process.
  int fd() const { return user_fd_; }
  /// It comes after the CQEs that the adapters have written. False unless all of it went.
  bool send(ConstBytes data);
  /// The bytes that the process has not read.
  size_t unread() const;
  /// Reads what the process has not, and returns how much that was.
  size_t take_back(Bytes room);

 private:
  Process& process_;
  UniqueFd our_end_;
  UniqueFd their_end_;
  int user_fd_;
};

}  // namespace hcasim::shim
