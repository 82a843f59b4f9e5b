#include "driver_shim/host/socket_pair.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "driver_shim/errno_error.hpp"

namespace hcasim::shim {

SocketPair::SocketPair(Process& process) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  our_end_ = UniqueFd(ends[0]);
  their_end_ = UniqueFd(ends[1]);
  user_fd_ = process.install(UniqueFd(checked(fcntl(ends[1], F_DUPFD_CLOEXEC, 0))));
}

bool SocketPair::send(ConstBytes data) {
  return ::send(our_end_.get(), data.data(), data.size(), MSG_DONTWAIT | MSG_NOSIGNAL) ==
         std::ssize(data);
}

size_t SocketPair::take_back(Bytes room) {
  return std::max<ssize_t>(recv(their_end_.get(), room.data(), room.size(), MSG_DONTWAIT), 0);
}

}  // namespace hcasim::shim
