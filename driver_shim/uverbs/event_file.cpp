#include "driver_shim/uverbs/event_file.hpp"

#include <cstring>

namespace hcasim::shim {
namespace {

/// Less than a socket's buffer holds by default, even when the kernel splits it up.
constexpr size_t kMaxUnreadBytes = 160 << 10;

uint64_t handle_in(ConstBytes record) {
  uint64_t handle = 0;
  std::memcpy(&handle, record.data(), sizeof handle);
  return handle;
}

}  // namespace

void EventFile::post(ConstBytes record) {
  if (reader_) {
    reader_(record);
  } else if (!stream_.send(record)) {
    // The kernel charges by the message, so a few hundred records fill the socket. Sent again as
    // one, they leave room.
    const std::vector<uint8_t> unread = take_unread();
    stream_.send(unread);
    if (unread.size() >= kMaxUnreadBytes || !stream_.send(record)) return;
  }
  ++posted_[handle_in(record)];
}

uint32_t EventFile::retire(uint64_t user_handle) {
  auto entry = posted_.extract(user_handle);
  if (entry.empty()) return 0;
  const std::vector<uint8_t> unread = take_unread();
  std::vector<uint8_t> kept;
  for (ConstBytes rest = unread; rest.size() >= record_size_; rest = rest.subspan(record_size_)) {
    if (handle_in(rest) == user_handle) {
      --entry.mapped();
    } else {
      kept.insert(kept.end(), rest.data(), rest.data() + record_size_);
    }
  }
  stream_.send(kept);
  return entry.mapped();
}

std::vector<uint8_t> EventFile::take_unread() {
  std::vector<uint8_t> unread(2 * kMaxUnreadBytes);
  unread.resize(stream_.take_back(unread));
  return unread;
}

}  // namespace hcasim::shim
