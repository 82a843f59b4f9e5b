#pragma once

namespace hcasim::shim {

/// As ioctl(2) on a container, a group or a device of VFIO. A new device's descriptor is the
/// result.
int vfio_ioctl(int fd, unsigned long request, void* argument);

}  // namespace hcasim::shim
