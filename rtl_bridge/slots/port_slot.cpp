#include "rtl_bridge/slots/port_slot.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {
namespace {

/// Frames that may wait for the block. The adapter has a send buffer of its own.
constexpr size_t kTransmitBuffer = 1;
constexpr size_t kReceiveBuffer = 16;

constexpr uint32_t kAdapterQpnRegister = 0x0;
constexpr uint32_t kFirstPsnRegister = 0x4;
constexpr uint32_t kRemoteQpnRegister = 0x8;

FrameLane::Watcher report_frames(const Reporter& reporter, bool to_adapter) {
  return [reporter, to_adapter](const Packet& packet, ConstBytes frame) {
    reporter.emit(BlockFrameEvent{to_adapter, &packet, frame});
  };
}

}  // namespace

PortPorts::PortPorts(const Design& design, const Stimulus& stimulus)
    : Ports(design, stimulus), lanes(stream_lanes(*this, "tx_in_tdata_i")) {
  if (has_registers(design)) cfg.emplace(*this, "cfg");
}

bool PortPorts::has_registers(const Design& design) {
  const std::span ports(design.module->ports, design.module->port_count);
  return std::ranges::any_of(
      ports, [](const abi::Port& port) { return port.name == std::string_view("cfg_awvalid_i"); });
}

PortSlot::PortSlot(const Placement& placement, Scheduler& scheduler, const AdapterProfile& profile,
                   LinkEnd& adapter, LinkEnd& fabric, const Reporter& reporter)
    : Harness(placement, scheduler, profile.core_clock_mhz),
      ports_(placement.design, placement.stimulus),
      tx_(ports_.tx, kTransmitBuffer, lockstep(), report_frames(reporter, false)),
      rx_(ports_.rx, kReceiveBuffer, lockstep(), report_frames(reporter, true)),
      adapter_side_(*this, {adapter, fabric, tx_, rx_, ports_.rx.out, nullptr}),
      fabric_side_(*this, {fabric, adapter, rx_, tx_, ports_.tx.out, &profile.link}) {
  power_on(ports_);
}

void PortSlot::connect(Qpn qpn, const QpContext& context) {
  if (!ports_.cfg || halted()) return;
  const std::string purpose = fmt::format("the connection of QP {:#x}", raw(qpn));
  ports_.cfg->write(kAdapterQpnRegister, raw(qpn), purpose);
  ports_.cfg->write(kFirstPsnRegister, raw(context.send_psn), purpose);
  ports_.cfg->write(kRemoteQpnRegister, raw(context.remote_qpn), purpose);
  wake();
}

bool PortSlot::drive() {
  const bool configuring = ports_.cfg && ports_.cfg->busy();
  if (configuring) ports_.cfg->drive();
  // A connection's first frame must not overtake its registers.
  const Time due = configuring ? 0 : now();
  const bool sending = tx_.drive(due);
  return rx_.drive(due) || sending || configuring;
}

void PortSlot::sample() {
  if (ports_.cfg) ports_.cfg->sample();
  adapter_side_.sample();
  fabric_side_.sample();
}

void PortSlot::check_done() {
  tx_.check_done();
  rx_.check_done();
}

/// The block sees a frame from the cable once all of it is in, and one from the adapter at once.
bool PortSlot::Side::offer(PacketPtr& packet, Arrival arrival) {
  if (slot_.halted()) return false;
  // A raw frame shows damage only in its FCS, which the block does not see. The adapter drops it.
  if (packet->is_frame() && packet->corrupt) return wiring_.opposite.offer(packet, arrival);
  slot_.note_work();
  slot_.wake();
  return wiring_.inwards.take(packet, wiring_.cable != nullptr ? arrival.tail : slot_.now(),
                              wiring_.neighbour);
}

void PortSlot::Side::resume() {
  if (!held_) return;
  Arrival arrival{slot_.now(), slot_.now()};
  Time duration = 0;
  if (const LinkProfile* cable = wiring_.cable) {
    duration = Rate(cable->ethernet_gbps).time_for(held_->wire_bytes());
    arrival.head = std::max(arrival.head, wire_.free_at()) + from_ns(cable->cable_latency_ns);
    arrival.tail = arrival.head + duration;
  }
  const bool taken = wiring_.neighbour.offer(held_, arrival);
  wiring_.channel.set_blocked(!taken);
  if (!taken) return;
  held_.reset();
  wire_.book(slot_.now(), duration);
}

void PortSlot::Side::sample() {
  // Neither sending frames nor waiting for the neighbour is a stall.
  if (held_ || wiring_.channel.transferred()) slot_.note_progress();
  if (!wiring_.channel.transferred()) return;
  held_ = wiring_.outwards.collect();
  resume();
}

}  // namespace hcasim::rtl
