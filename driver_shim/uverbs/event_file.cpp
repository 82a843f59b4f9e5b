#include "driver_shim/uverbs/event_file.hpp"

#include <fcntl.h>

#include <string>
#include <vector>

#include "driver_shim/errno_error.hpp"

namespace hcasim::shim {
namespace {

uint64_t handle_in(ConstBytes record) {
  uint64_t handle = 0;
  std::memcpy(&handle, record.data(), sizeof handle);
  return handle;
}

}  // namespace

EventFile::EventFile(Process& process, size_t record_size) : record_size_(record_size) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  UniqueFd read_end(ends[0]);
  const UniqueFd write_end(ends[1]);
  // Opened anew, so that whether the process's end blocks stays its own choice.
  const std::string path = "/proc/self/fd/" + std::to_string(read_end.get());
  pipe_ = UniqueFd(checked(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)));
  user_fd_ = process.install(std::move(read_end));
}

void EventFile::post(ConstBytes record) {
  // A full pipe is enlarged as far as the system allows (65,536 events by default), then loses
  // them.
  while (write(pipe_.get(), record.data(), record.size()) < 0) {
    if (fcntl(pipe_.get(), F_SETPIPE_SZ, 2 * fcntl(pipe_.get(), F_GETPIPE_SZ)) < 0) return;
  }
  ++posted_[handle_in(record)];
}

uint32_t EventFile::retire(uint64_t user_handle) {
  auto entry = posted_.extract(user_handle);
  if (entry.empty()) return 0;
  std::vector<uint8_t> unread(checked(fcntl(pipe_.get(), F_GETPIPE_SZ)));
  unread.resize(std::max<ssize_t>(read(pipe_.get(), unread.data(), unread.size()), 0));
  std::vector<uint8_t> kept;
  for (ConstBytes rest = unread; rest.size() >= record_size_; rest = rest.subspan(record_size_)) {
    if (handle_in(rest) == user_handle) {
      --entry.mapped();
    } else {
      kept.insert(kept.end(), rest.data(), rest.data() + record_size_);
    }
  }
  checked(write(pipe_.get(), kept.data(), kept.size()));
  return entry.mapped();
}

}  // namespace hcasim::shim
