// The C functions. Each turns an exception into HCASIM_ERROR and a message.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "rtl_bridge/bench/library/session.hpp"

namespace hcasim::rtl::bench {
namespace {

static_assert(kMostBytes == HCASIM_MOST_BYTES);

struct Benches {
  std::mutex mutex;
  /// A handle is never given out twice, so one that is closed is known for that.
  std::map<int, std::unique_ptr<Session>> open;
  int last_handle = 0;
};

/// It is never destroyed: a simulator may still call while it exits. A command that is left open
/// ends when its socket closes.
Benches& benches() {
  static Benches& all = *new Benches;
  return all;
}

thread_local std::string latest_message;
thread_local std::string latest_name;

template <class Work>
int guarded(const char* function, Work work) noexcept {
  try {
    const std::scoped_lock lock(benches().mutex);
    return work();
  } catch (const std::exception& error) {
    latest_message = fmt::format("{}: {}", function, error.what());
  }
  return HCASIM_ERROR;
}

template <class Work>
int with_session(const char* function, int handle, Work work) noexcept {
  return guarded(function, [&]() -> int {
    const auto found = benches().open.find(handle);
    if (found != benches().open.end()) return work(*found->second);
    const bool was_open = handle > 0 && handle <= benches().last_handle;
    throw std::invalid_argument(was_open ? fmt::format("bench {} is closed", handle)
                                         : fmt::format("{} is no handle of hcasim_open", handle));
  });
}

template <class Work>
const char* name_from(const char* function, int handle, Work work) noexcept {
  const int status = with_session(function, handle, [&](Session& session) {
    latest_name = work(session.mailbox().received_on());
    return 0;
  });
  return status == 0 ? latest_name.c_str() : "";
}

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(fmt::format("{} is null", name));
  return pointer;
}

template <class Byte>
std::span<Byte> bytes_at(Byte* data, int size) {
  if (size < 0) throw std::invalid_argument(fmt::format("{} is no number of bytes", size));
  return {size == 0 ? data : given(data, "data"), static_cast<size_t>(size)};
}

hcasim_status noting_report(const Session& session, hcasim_status status) {
  if (status >= HCASIM_PASSED) latest_message = session.report();
  return status;
}

}  // namespace
}  // namespace hcasim::rtl::bench

using namespace hcasim::rtl::bench;

int hcasim_open(const char* slot, const char* arguments) {
  return guarded(__func__, [&] {
    auto session = std::make_unique<Session>(given(slot, "slot"), given(arguments, "arguments"));
    benches().open[++benches().last_handle] = std::move(session);
    return benches().last_handle;
  });
}

int hcasim_close(int bench) {
  return with_session(__func__, bench, [&](Session& session) {
    const hcasim_status verdict = noting_report(session, session.close());
    benches().open.erase(bench);
    return verdict;
  });
}

const char* hcasim_message() { return latest_message.c_str(); }

int hcasim_step(int bench, unsigned long long picoseconds, int idle) {
  return with_session(__func__, bench, [&](Session& session) {
    return noting_report(session, session.step(picoseconds, idle != 0));
  });
}

int hcasim_next_time(int bench, unsigned long long* picoseconds) {
  return with_session(__func__, bench, [&](const Session& session) {
    *given(picoseconds, "picoseconds") = session.next_time();
    return 0;
  });
}

int hcasim_family(int bench) {
  return with_session(__func__, bench, [](const Session& session) { return session.family(); });
}

int hcasim_receive(int bench, const char* channel) {
  return with_session(__func__, bench, [&](Session& session) {
    return session.mailbox().receive(given(channel, "channel"));
  });
}

const char* hcasim_channel(int bench) {
  return name_from(__func__, bench, [](const Channel& channel) { return channel.name; });
}

int hcasim_data(int bench, void* data, int capacity) {
  return with_session(__func__, bench, [&](Session& session) {
    const std::vector<uint8_t>& bytes = session.mailbox().received().data;
    const std::span room = bytes_at(static_cast<uint8_t*>(data), capacity);
    if (bytes.size() > room.size())
      throw std::invalid_argument(fmt::format("{} bytes do not fit in {}", bytes.size(), capacity));
    std::ranges::copy(bytes, room.begin());
    return static_cast<int>(bytes.size());
  });
}

const char* hcasim_field(int bench, int index) {
  return name_from(__func__, bench, [&](const Channel& channel) {
    return static_cast<size_t>(index) < channel.fields.size() ? channel.fields[index].name : "";
  });
}

int hcasim_get(int bench, const char* field, unsigned long long* value) {
  return with_session(__func__, bench, [&](Session& session) {
    *given(value, "value") = session.mailbox().get(given(field, "field"));
    return 0;
  });
}

int hcasim_set(int bench, const char* channel, const char* field, unsigned long long value) {
  return with_session(__func__, bench, [&](Session& session) {
    session.mailbox_for_sending().set(given(channel, "channel"), given(field, "field"), value);
    return 0;
  });
}

int hcasim_send(int bench, const char* channel, const void* data, int size) {
  return with_session(__func__, bench, [&](Session& session) {
    session.mailbox_for_sending().send(given(channel, "channel"),
                                       bytes_at(static_cast<const uint8_t*>(data), size));
    return 0;
  });
}

int hcasim_backlog(int bench, const char* channel) {
  return with_session(__func__, bench, [&](Session& session) {
    return session.mailbox().backlog(given(channel, "channel"));
  });
}
