#include "runner/steps/traffic/event_waiter.hpp"

#include <cstring>

#include "driver_shim/client/hidden_symbol.hpp"

namespace hcasim::runner {
namespace {

/// What this thread's next read gets.
thread_local constinit ConstBytes handed_over;

}  // namespace

/// Comes before libc's read(). It has another name here, since a fortified header defines that one.
/// Weak, so that a program that links the library may still have its own.
[[gnu::weak]] ssize_t read_or_take_event(int fd, void* data, size_t size) asm("read");

ssize_t read_or_take_event(int fd, void* data, size_t size) {
  if (handed_over.empty()) return shim::next<read_or_take_event>("read")(fd, data, size);
  size = std::min(size, handed_over.size());
  std::memcpy(data, std::exchange(handed_over, {}).data(), size);
  return static_cast<ssize_t>(size);
}

EventWaiter::EventWaiter(Testbed& testbed, ibv_comp_channel* channel, Callback<> woken)
    : testbed_(testbed), channel_(channel) {
  testbed.set_reader(channel, [channel, woken](ConstBytes event) {
    handed_over = event;
    ibv_cq* cq = nullptr;
    void* context = nullptr;
    if (ibv_get_cq_event(channel, &cq, &context) == 0) ibv_ack_cq_events(cq, 1);
    woken();
  });
}

}  // namespace hcasim::runner
