// The calls by which libibverbs reaches the kernel. Defined here, they come before libc's, and pass
// on whatever is not about RDMA devices.

#undef _FORTIFY_SOURCE  // It would define open() itself.

#include <fcntl.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver_shim/client/hidden_symbol.hpp"
#include "driver_shim/client/open_device.hpp"
#include "driver_shim/client/paths.hpp"

namespace hcasim::shim {
namespace {

int describe_device(struct stat* status) {
  *status = {};
  status->st_mode = S_IFCHR | 0666;
  status->st_nlink = 1;
  return 0;
}

/// Takes a descriptor, or minus an errno.
int opened(int fd, bool never_blocks) {
  if (fd < 0) return failure(-fd);
  if (never_blocks) fcntl(fd, F_SETFL, O_NONBLOCK);
  return fd;
}

}  // namespace

int open_device(std::string_view name, int flags) {
  if (!kernel_link()->has_device(name)) return failure(ENOENT);
  return opened(kernel_link()->open(name), (flags & O_NONBLOCK) != 0);
}

}  // namespace hcasim::shim

using namespace hcasim::shim;

extern "C" {

int open(const char* path, int flags, ...) {
  if (const auto device = device_name(path)) return open_device(*device, flags);
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = mode_argument(flags, arguments);
  va_end(arguments);
  return next<open>("open")(RealPath(path), flags, mode);
}

int close(int fd) {
  if (KernelLink* kernel = kernel_link(); kernel != nullptr && !kernel->close(fd))
    return failure(EBADF);
  return next<close>("close")(fd);
}

int stat(const char* path, struct stat* status) noexcept {
  if (const auto device = device_name(path))
    return kernel_link()->has_device(*device) ? describe_device(status) : failure(ENOENT);
  return next<stat>("stat")(RealPath(path), status);
}

int fstat(int fd, struct stat* status) noexcept {
  if (KernelLink* kernel = kernel_link(); kernel != nullptr && kernel->is_device(fd))
    return describe_device(status);
  return next<fstat>("fstat")(fd, status);
}

// What libraries built against glibc before 2.33 call instead.
int __xstat(int /*version*/, const char* path, struct stat* status) { return stat(path, status); }
int __fxstat(int /*version*/, int fd, struct stat* status) { return fstat(fd, status); }

int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  OpenDevice* device = OpenDevice::find(fd);
  if (device == nullptr) {
    KernelLink* kernel = kernel_link();
    const auto result =
        kernel != nullptr ? kernel->ioctl_on_other(fd, request, argument) : std::nullopt;
    return result ? *result : next<ioctl>("ioctl")(fd, request, argument);
  }
  const int error = device->link().ioctl(fd, request, argument);
  if (error != 0) return failure(error);
  return device->map_new_groups() ? 0 : failure(ENOMEM);
}

/// libibverbs lists devices by netlink if it can, and must not find the real ones.
int socket(int domain, int type, int protocol) noexcept {
  if (kernel_link() == nullptr || domain != AF_NETLINK || protocol != NETLINK_RDMA)
    return next<socket>("socket")(domain, type, protocol);
  return opened(kernel_link()->open_netlink(), (type & SOCK_NONBLOCK) != 0);
}

int ibv_resolve_eth_l2_from_gid(ibv_context* context, ibv_ah_attr* address,
                                uint8_t mac[ETHERNET_LL_SIZE], uint16_t* vlan) {
  if (OpenDevice::find(context->cmd_fd) == nullptr) {
    return next_verb<ibv_resolve_eth_l2_from_gid>("ibv_resolve_eth_l2_from_gid")(context, address,
                                                                                 mac, vlan);
  }
  NeighbourQuery query{.source_gid_index = address->grh.sgid_index};
  std::ranges::copy(address->grh.dgid.raw, query.gid.begin());
  if (ioctl(context->cmd_fd, kNeighbourIoctl, &query) != 0) return errno;
  hcasim::be48(0).set({mac, ETHERNET_LL_SIZE}, query.mac);
  if (vlan != nullptr) *vlan = query.vlan;
  return 0;
}

/// For QPs that the direct verbs made, behind the context's back.
ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* qp) {
  ibv_qp_ex* extended = next_verb<ibv_qp_to_qp_ex>("ibv_qp_to_qp_ex")(qp);
  if (OpenDevice* device = OpenDevice::find(qp->context->cmd_fd);
      device != nullptr && extended != nullptr) {
    device->wrap(*extended);
  }
  return extended;
}

}  // extern "C"
