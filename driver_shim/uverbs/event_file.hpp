#pragma once

#include <functional>
#include <map>
#include <vector>

#include "driver_shim/host/socket_pair.hpp"

namespace hcasim::shim {

/// A completion channel, or a context's asynchronous events: a stream of fixed-size records, each
/// of which starts with the 64-bit handle of the object that it is about.
class EventFile {
 public:
  EventFile(Process& process, size_t record_size) : record_size_(record_size), stream_(process) {}

  /// The descriptor's number in the process.
  int fd() const { return stream_.fd(); }
  void post(ConstBytes record);
  /// While there is one, it reads each event as it comes, and the descriptor gets none.
  void set_reader(std::function<void(ConstBytes record)> reader) { reader_ = std::move(reader); }
  /// Takes back the unread events of an object that is going away, and returns how many the
  /// process has read. libibverbs waits until that many are acknowledged.
  uint32_t retire(uint64_t user_handle);

 private:
  std::vector<uint8_t> take_unread();

  size_t record_size_;
  SocketPair stream_;
  std::function<void(ConstBytes)> reader_;
  std::map<uint64_t, uint32_t> posted_;
};

}  // namespace hcasim::shim
