// The calls by which libibverbs reaches the kernel. Defined here, they come before libc's, and pass
// on whatever is not about RDMA devices.

#undef _FORTIFY_SOURCE  // It would define open() itself.

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <string_view>

#include "driver_shim/client/open_device.hpp"

namespace hcasim::shim {
namespace {

constexpr std::string_view kDeviceFolder = "/dev/infiniband/";
constexpr std::string_view kDevicePrefix = "/dev/infiniband/uverbs";

KernelLink* kernel = nullptr;

/// The definition that this one hides.
template <auto kOurs>
auto next(const char* name) {
  static const auto hidden = reinterpret_cast<decltype(kOurs)>(dlsym(RTLD_NEXT, name));
  return hidden;
}

int failure(int error) {
  errno = error;
  return -1;
}

/// The whole folder is ours, so that a real adapter is never opened.
bool is_ours(const char* path) {
  return kernel != nullptr && std::string_view(path).starts_with(kDeviceFolder);
}

std::optional<unsigned> device_at(std::string_view path) {
  if (!path.starts_with(kDevicePrefix)) return std::nullopt;
  unsigned minor = 0;
  const char* end = path.data() + path.size();
  const auto [rest, error] = std::from_chars(path.data() + kDevicePrefix.size(), end, minor);
  if (error != std::errc{} || rest != end || !kernel->has_device(minor)) return std::nullopt;
  return minor;
}

int describe_device(struct stat* status) {
  *status = {};
  status->st_mode = S_IFCHR | 0666;
  return 0;
}

int open_device(const char* path) {
  const std::optional<unsigned> minor = device_at(path);
  if (!minor) return failure(ENOENT);
  const int fd = kernel->open(*minor);
  if (fd < 0) return failure(-fd);
  const int error = OpenDevice::add(*kernel, fd);
  if (error == 0) return fd;
  kernel->close(fd);
  close(fd);
  return failure(error);
}

}  // namespace

void use_kernel_link(KernelLink* link) { kernel = link; }

}  // namespace hcasim::shim

using namespace hcasim::shim;

extern "C" {

int open(const char* path, int flags, ...) {
  if (is_ours(path)) return open_device(path);
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode =
      (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return next<open>("open")(path, flags, mode);
}

int close(int fd) {
  if (const OpenDevice* device = OpenDevice::find(fd)) {
    device->link().close(fd);
    OpenDevice::remove(fd);
  }
  return next<close>("close")(fd);
}

int stat(const char* path, struct stat* status) noexcept {
  if (is_ours(path)) return device_at(path) ? describe_device(status) : failure(ENOENT);
  return fstatat(AT_FDCWD, path, status, 0);
}

int fstat(int fd, struct stat* status) noexcept {
  if (OpenDevice::find(fd) != nullptr) return describe_device(status);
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
  const OpenDevice* device = OpenDevice::find(fd);
  if (device == nullptr) return next<ioctl>("ioctl")(fd, request, argument);
  const int error = device->link().ioctl(fd, request, argument);
  return error == 0 ? 0 : failure(error);
}

/// libibverbs lists devices by netlink if it can, and would then find the real ones.
int socket(int domain, int type, int protocol) noexcept {
  if (kernel != nullptr && domain == AF_NETLINK && protocol == NETLINK_RDMA)
    return failure(EPROTONOSUPPORT);
  return next<socket>("socket")(domain, type, protocol);
}

int ibv_resolve_eth_l2_from_gid(ibv_context* context, ibv_ah_attr* address,
                                uint8_t mac[ETHERNET_LL_SIZE], uint16_t* vlan) {
  if (OpenDevice::find(context->cmd_fd) == nullptr) {
    return next<ibv_resolve_eth_l2_from_gid>("ibv_resolve_eth_l2_from_gid")(context, address, mac,
                                                                            vlan);
  }
  NeighbourQuery query{.source_gid_index = address->grh.sgid_index};
  std::ranges::copy(address->grh.dgid.raw, query.gid.begin());
  if (ioctl(context->cmd_fd, kNeighbourIoctl, &query) != 0) return errno;
  hcasim::be48(0).set({mac, ETHERNET_LL_SIZE}, query.mac);
  if (vlan != nullptr) *vlan = query.vlan;
  return 0;
}

}  // extern "C"
