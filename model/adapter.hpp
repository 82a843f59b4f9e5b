#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <memory>

#include "model/device/controls.hpp"
#include "model/pcie/host_bus.hpp"
#include "model/profile.hpp"
#include "model/sim/events.hpp"
#include "model/wire/link_socket.hpp"

namespace hcasim {

class Device;

/// A host channel adapter with one port.
class Adapter : public sc_core::sc_module, HostBus {
  // Before the sockets, one of which refers to it.
  std::unique_ptr<Device> device_;

 public:
  /// Registers and UAR pages. A BlueFlame copy is one transaction. Commands finish within the call.
  tlm_utils::simple_target_socket<Adapter> bar{"bar"};
  /// To host memory, by DMI wherever the target grants it. The adapter times PCIe itself: it
  /// ignores the delay that comes back, and the target must not wait.
  tlm_utils::simple_initiator_socket<Adapter> dma{"dma"};
  /// An interrupt is a write of 4 bytes whose address is the vector.
  tlm_utils::simple_initiator_socket<Adapter> msi{"msi"};
  LinkSocket port;

  Adapter(const sc_core::sc_module_name& name, KernelClock& clock, const EventStream& events,
          NodeId node, const AdapterProfile& profile, const PortIdentity& identity);
  ~Adapter() override;

  AdapterControls& controls();
  Device& device() { return *device_; }

  /// The adapter's own port, behind the socket.
  LinkEnd& port_end();
  /// Puts something between the adapter's own port and the port socket. The port then talks to
  /// `adapter_side` and the socket to `fabric_side`.
  void splice(LinkEnd& adapter_side, LinkEnd& fabric_side);

 private:
  class Controls;

  void serve_bar(tlm::tlm_generic_payload& access, sc_core::sc_time& delay);
  void forget_dmi(sc_dt::uint64 first, sc_dt::uint64 last);
  bool transport(tlm_utils::simple_initiator_socket<Adapter>& socket, tlm::tlm_command command,
                 uint64_t address, Bytes data);

  bool read(BusAddress address, Bytes data) override;
  bool write(BusAddress address, ConstBytes data) override;
  DmaWindow window_at(BusAddress address) override;
  void interrupt(uint16_t vector) override;

  KernelClock& clock_;
  std::unique_ptr<AdapterControls> controls_;
  /// Making a payload allocates. Only an interrupt can cause another transaction before it is over,
  /// and its answer is of no interest.
  tlm::tlm_generic_payload outgoing_;
};

}  // namespace hcasim
