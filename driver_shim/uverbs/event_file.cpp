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
  std::vector<uint8_t> unread = take_unread();
  for (size_t at = 0; entry.mapped() != 0 && at + record_size_ <= unread.size();) {
    if (handle_in(ConstBytes(unread).subspan(at)) == user_handle) {
      --entry.mapped();
      const auto record = unread.begin() + static_cast<ptrdiff_t>(at);
      unread.erase(record, record + static_cast<ptrdiff_t>(record_size_));
    } else {
      at += record_size_;
    }
  }
  stream_.send(unread);
  return entry.mapped();
}

std::vector<uint8_t> EventFile::take_unread() {
  std::vector<uint8_t> unread(stream_.unread());
  unread.resize(stream_.take_back(unread));
  return unread;
}

}  // namespace hcasim::shim
