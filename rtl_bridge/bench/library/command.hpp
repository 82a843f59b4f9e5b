#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "driver_shim/os/unique_fd.hpp"

namespace hcasim::rtl::bench {

/// The `hcasim` beside this library, as a child process. The model cannot run inside a simulator:
/// it stands in for `open` and `ioctl`, which a library that is loaded late cannot do, and a
/// simulator may have a SystemC of its own.
class Command {
 public:
  /// The command has its end of the socket under this number.
  static constexpr int kSocket = 3;

  explicit Command(std::vector<std::string> arguments);
  Command(const Command&) = delete;
  ~Command() { wait(); }

  int socket() const { return socket_.get(); }
  /// Hangs up, which ends a run that is under way, and waits for the command's end.
  void wait();
  /// On stdout and stderr.
  std::string printed() const;

 private:
  shim::UniqueFd socket_;
  shim::UniqueFd output_;
  pid_t process_ = 0;
};

}  // namespace hcasim::rtl::bench
