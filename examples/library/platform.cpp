// The adapter in your own sc_main: two boards on a cable, each with a TLM memory of your own.

#include <hcasim/profiles.hpp>

#include <iostream>

#include "channel.hpp"
#include "driver_shim/host/host.hpp"
#include "driver_shim/local_link.hpp"
#include "model/adapter.hpp"

namespace {

/// Stands for your own memory model. It grants no DMI, so it sees every transfer.
struct Ram : sc_core::sc_module {
  explicit Ram(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Ram::serve);
  }

  void serve(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
    char* const cells = &bytes.at(access.get_address());
    const size_t length = access.get_data_length();
    std::cout << sc_core::sc_time_stamp() + delay << ": " << name()
              << (access.is_write() ? " stores " : " gives ") << length << " bytes\n";
    if (access.is_write()) std::memcpy(cells, access.get_data_ptr(), length);
    if (access.is_read()) std::memcpy(access.get_data_ptr(), cells, length);
    access.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<Ram> socket{"socket"};
  alignas(4096) std::array<char, 4096> bytes{};
};

/// The adapter's DMA goes through the IOMMU, and then to the RAM or else to the host, which holds
/// the rings of the driver and the provider.
struct Board : sc_core::sc_module {
  Board(const sc_core::sc_module_name& name, hcasim::KernelClock& clock,
        const hcasim::EventStream& events, const hcasim::AdapterProfile& profile, uint16_t lid)
      : sc_module(name), adapter("adapter", clock, events, lid - 1, profile, {.lid = lid}) {
    host.bar.bind(adapter.bar);
    adapter.msi.bind(host.msi);
    adapter.dma.bind(from_adapter);
    to_ram.bind(ram.socket);
    to_host.bind(host.dma);
    from_adapter.register_b_transport(this, &Board::route);
  }

  void route(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
    if (const auto span = host.iommu().translate(access.get_address())) {
      const uint64_t address = span->address + (access.get_address() - span->first);
      const uint64_t offset = address - reinterpret_cast<uint64_t>(ram.bytes.data());
      if (offset < ram.bytes.size()) {
        access.set_address(offset);
        return to_ram->b_transport(access, delay);
      }
    }
    to_host->b_transport(access, delay);
  }

  hcasim::Adapter adapter;
  hcasim::shim::Host host{"host", /*fragmented_memory=*/false};
  Ram ram{"ram"};
  tlm_utils::simple_target_socket<Board> from_adapter{"from_adapter"};
  tlm_utils::simple_initiator_socket<Board> to_ram{"to_ram"};
  tlm_utils::simple_initiator_socket<Board> to_host{"to_host"};
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  const hcasim::AdapterProfile profile = hcasim::adapter_profile("connectx-5");
  hcasim::KernelClock clock("clock");
  hcasim::EventStream events;
  Board left("left", clock, events, profile, 1);
  Board right("right", clock, events, profile, 2);
  left.adapter.port.bind(right.adapter.port);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);

  // Start the kernel's driver on each board, and open both through libibverbs.
  const auto device = [&](const char* name) {
    return hcasim::shim::DeviceConfig{.name = name,
                                      .family = profile.family,
                                      .part_id = profile.part_id,
                                      .core_clock_mhz = profile.core_clock_mhz,
                                      .link_gbps = profile.link.infiniband_gbps};
  };
  hcasim::shim::IbDevice left_device(left.host, device("mlx5_0"));
  hcasim::shim::IbDevice right_device(right.host, device("mlx5_1"));
  const hcasim::shim::LocalLink verbs({&left_device, &right_device});

  Channel sender(verbs.context(0), left.ram.bytes);
  Channel receiver(verbs.context(1), right.ram.bytes);
  sender.connect(receiver.address());
  receiver.connect(sender.address());

  constexpr std::string_view kMessage = "hello";
  kMessage.copy(left.ram.bytes.data(), kMessage.size());
  sender.post_write(kMessage.size());
  sc_core::sc_start(10, sc_core::SC_US);
  std::cout << ibv_wc_status_str(sender.wait()) << ": " << right.ram.bytes.data() << '\n';
  return 0;
}
