#pragma once

#include <sys/ioctl.h>

#include "firmware_if/address.hpp"
#include "firmware_if/field.hpp"

struct ibv_context;

namespace hcasim::shim {

/// The way from a process's libibverbs to the shim's kernel, wherever that runs.
class KernelLink {
 public:
  virtual ~KernelLink() = default;

  /// Whether /dev/infiniband/uverbs<minor> exists.
  virtual bool has_device(unsigned minor) = 0;
  /// Returns a descriptor, or minus an errno.
  virtual int open(unsigned minor) = 0;
  /// The process is about to close the descriptor.
  virtual void close(int fd) = 0;
  /// Returns 0 or an errno.
  virtual int ioctl(int fd, unsigned long request, void* argument) = 0;
  /// A store to the doorbell pages, at this offset of the file.
  virtual void ring(int fd, uint32_t offset, ConstBytes data) = 0;
};

/// Asks for what libibverbs would otherwise learn from the real kernel's neighbour table.
struct NeighbourQuery {
  Gid gid;
  uint32_t source_gid_index;
  /// The answer. A VLAN id above 0xfff stands for none.
  uint32_t vlan;
  Mac mac;
};
inline constexpr unsigned long kNeighbourIoctl = _IOWR('H', 1, NeighbourQuery);

/// From now on this process's libibverbs finds the link's devices and no others. Null ends that.
void use_kernel_link(KernelLink* link);

/// Makes the context's ibv_post_send and ibv_req_notify_cq forward the doorbells that they write.
void forward_doorbells(ibv_context* context);
/// Forwards every doorbell that was written in some other way.
void collect_doorbells(ibv_context* context);

}  // namespace hcasim::shim
