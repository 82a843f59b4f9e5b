#include "runner/testbed/hardware.hpp"

#include <fmt/core.h>

#include "driver_shim/host/host.hpp"
#include "model/adapter.hpp"

namespace hcasim::runner {

Hardware::Hardware(const TestbedSpec& spec, EventStream& events)
    : network_(spec, events, [&](NodeId id, Adapter& adapter) {
        auto host = std::make_unique<shim::Host>(fmt::format("host{}", id).c_str(),
                                                 spec.hosts[id].fragmented_memory);
        host->config.bind(adapter.config);
        host->bar.bind(adapter.bar);
        adapter.dma.bind(host->dma);
        adapter.msi.bind(host->msi);
        hosts_.push_back(host.get());
        return host;
      }) {
  for (NodeId id = 0; id < spec.hosts.size(); ++id) {
    hosts_[id]->set_waiter(std::bind_front(&CommandWaits::wait_until, &waits_));
    for (const GidEntry& entry : addresses().gids(id))
      neighbours_[entry.gid] = addresses().identity(id).mac;
  }

  const AdapterProfile& profile = spec.profile;
  for (NodeId id = 0; id < spec.hosts.size(); ++id) {
    devices_.push_back(std::make_unique<shim::IbDevice>(
        *hosts_[id],
        shim::DeviceConfig{
            .name = fmt::format("{}_{}", profile.family->name, id),
            .family = profile.family,
            .part_id = profile.part_id,
            .cqe_size = profile.cqe_size,
            .device_memory = profile.family == &mlx5::family() ? profile.device_memory : 0,
            .core_clock_mhz = profile.core_clock_mhz,
            .link_gbps = profile.link.host_cable(spec.link, id).gbps,
            .active_mtu = profile.link.active_mtu(spec.link),
            .pcie_generation = static_cast<uint8_t>(profile.pcie.generation),
            .pcie_lanes = static_cast<uint8_t>(profile.pcie.lanes),
            .ip_address = addresses().ipv4_address(id),
            .gids = addresses().gids(id),
            .neighbours = &neighbours_}));
  }
}

Hardware::~Hardware() = default;

std::vector<shim::IbDevice*> Hardware::devices() const {
  std::vector<shim::IbDevice*> all;
  for (const auto& device : devices_) all.push_back(device.get());
  return all;
}

}  // namespace hcasim::runner
