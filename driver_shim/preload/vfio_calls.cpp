#include "driver_shim/preload/vfio_calls.hpp"

#include <fcntl.h>
#include <linux/vfio.h>
#include <sys/ioctl.h>

#include "driver_shim/client/hidden_symbol.hpp"
#include "driver_shim/preload/connection.hpp"

namespace hcasim::shim {
namespace {

int call_vfio(int fd, unsigned long request, const void* argument, int* installed = nullptr,
              int lent = -1) {
  return Connection::get().call({.kind = Call::Kind::ioctl,
                                 .fd = fd,
                                 .value = request,
                                 .address = reinterpret_cast<uint64_t>(argument)},
                                installed, lent);
}

/// Returns 0 or an errno. Each vector's eventfd goes with a call of its own.
int set_vectors(int fd, const vfio_irq_set& set) {
  if (set.argsz < sizeof set + uint64_t{set.count} * sizeof(int)) return EINVAL;
  for (uint32_t i = 0; i < set.count; ++i) {
    int counter = -1;
    std::memcpy(&counter, &set.data[i * sizeof counter], sizeof counter);
    if (counter >= 0 && fcntl(counter, F_GETFD) < 0) return EBADF;
    const std::array<uint32_t, 6> one{sizeof one,    set.flags, set.index,
                                      set.start + i, 1,         static_cast<uint32_t>(counter)};
    if (const int error = call_vfio(fd, VFIO_DEVICE_SET_IRQS, &one, nullptr, counter)) return error;
  }
  return 0;
}

}  // namespace

int vfio_ioctl(int fd, unsigned long request, void* argument) {
  if (request == VFIO_CHECK_EXTENSION) return call_vfio(fd, request, argument) == 0 ? 1 : 0;
  const auto* set = static_cast<const vfio_irq_set*>(argument);
  const bool sets_vectors = request == VFIO_DEVICE_SET_IRQS && set != nullptr &&
                            (set->flags & VFIO_IRQ_SET_DATA_EVENTFD) != 0;
  int result = 0;
  const int error = sets_vectors
                        ? set_vectors(fd, *set)
                        : call_vfio(fd, request, argument,
                                    request == VFIO_GROUP_GET_DEVICE_FD ? &result : nullptr);
  return error == 0 ? result : failure(error);
}

}  // namespace hcasim::shim
