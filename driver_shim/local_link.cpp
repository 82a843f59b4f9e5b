#include "driver_shim/local_link.hpp"

#include <fmt/core.h>
#include <infiniband/verbs.h>
#include <sys/resource.h>

#include "driver_shim/sysfs.hpp"

namespace hcasim::shim {
namespace {

/// Each device takes four descriptors, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

LocalLink::LocalLink(std::vector<IbDevice*> devices) : devices_(std::move(devices)) {
  raise_descriptor_limit();
  const SysfsTree sysfs(devices_);
  setenv("SYSFS_PATH", sysfs.root().c_str(), 1);
  use_kernel_link(this);

  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(nullptr), ibv_free_device_list);
  std::map<std::string, ibv_device*> by_name;
  for (ibv_device** found = list.get(); found != nullptr && *found != nullptr; ++found)
    by_name[(*found)->name] = *found;
  for (const IbDevice* device : devices_) {
    const DeviceConfig& config = device->config();
    if (!by_name.contains(config.name)) {
      throw std::runtime_error(fmt::format(
          "libibverbs has no {} provider; install ibverbs-providers", config.family->name));
    }
    ibv_context* context = ibv_open_device(by_name[config.name]);
    if (context == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot open " + config.name);
    forward_doorbells(context);
    contexts_.push_back(context);
  }
}

LocalLink::~LocalLink() {
  for (ibv_context* context : contexts_) ibv_close_device(context);
  use_kernel_link(nullptr);
}

File& LocalLink::file_of(const ibv_context* context) const { return *files_.at(context->cmd_fd); }

int LocalLink::open(unsigned minor) {
  try {
    auto file = std::make_unique<File>(*devices_[minor], local_process());
    const int fd = local_process().install(file->doorbells().duplicate());
    files_.resize(std::max<size_t>(files_.size(), fd + 1));
    files_[fd] = std::move(file);
    return fd;
  } catch (const std::system_error& error) {
    return -error.code().value();
  }
}

}  // namespace hcasim::shim
