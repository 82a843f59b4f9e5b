#pragma once

#include "model/device/controls.hpp"
#include "model/firmware/firmware.hpp"
#include "model/function/msix_table.hpp"
#include "model/queues/doorbells.hpp"

namespace hcasim {

/// An adapter without its SystemC sockets: a PCI function towards the host, and ports towards the
/// fabric. It makes the blocks and hands each what it uses. No block knows of it.
class Device final : public AdapterControls {
 public:
  Device(Scheduler& scheduler, const EventStream& events, NodeId node, HostBus& host,
         AdapterProfile profile, std::span<const PortIdentity> ports);
  ~Device() override;

  /// For a host that does not enumerate its bus: now and after each reset, `enable_function` runs.
  void enable_by_itself();

  // Each access leaves the processor at `start`, and returns for how long it holds that up.

  /// The range lies inside the configuration space.
  Time read_config(uint32_t offset, Bytes data) const;
  Time write_config(Time start, uint32_t offset, ConstBytes data);
  /// The offset in the family's space, for a range of the bus that one enabled BAR holds.
  std::optional<uint64_t> decode(uint64_t address, uint64_t size) const {
    return config_.decode(address, size);
  }
  Time read_bar(Time start, uint64_t offset, Bytes data) const;
  Time write_bar(Time start, uint64_t offset, ConstBytes data);

  // For a debugger: these set nothing off.
  void poke_config(uint32_t offset, ConstBytes data);
  void peek_bar(Time time, uint64_t offset, Bytes data) const {
    registers_.read(time, offset, data);
  }
  void poke_bar(uint64_t offset, ConstBytes data) { registers_.poke(offset, data); }

  /// The host has changed its mappings.
  void forget_windows() { dma_.forget_windows(); }

  MemoryWatch watch_memory(MemoryWatch next) override { return std::exchange(watch_, next); }
  std::vector<PendingWork> pending_work() const override { return queues_.pending_work(); }
  std::vector<CounterValue> counters(std::optional<Qpn> qp) const override;
  bool set_link(bool up) override;
  void fail_request(std::optional<Qpn> qp, uint64_t nth, Syndrome syndrome,
                    FaultWitness<Qpn> witness = {}) override;
  bool fail_command(std::string_view name, uint64_t nth, CommandStatus status,
                    FaultWitness<std::string> witness = {}) override;
  bool fail_fatally() override;
  bool has_failed() const { return commands_.halted(); }

  void start_jitter(uint64_t seed, uint32_t stream) { link_.jitter.start(seed, stream); }
  const KeyTable& keys() const { return memory_.keys; }

  // For whoever puts other blocks in its slots.
  const AdapterProfile& profile() const { return profile_; }
  Scheduler& scheduler() const { return scheduler_; }
  const Reporter& reporter() const { return reporter_; }
  Port& port(uint8_t number) const { return *ports_.at(number - 1); }
  Completions& completions() { return completions_; }
  Doorbells& doorbells() { return doorbells_; }
  /// The block must outlive the device.
  void replace_send_queues(SendQueueBlock& block) { queues_.requesters.block = &block; }
  QueueTable& queues() { return queues_; }
  const QpContext& context_of(Qpn qpn) const { return queues_.find(qpn)->context; }

 private:
  class OwnAccess;

  bool dispatch(const Doorbell& doorbell);
  RegisterFile::Effect reset_function();
  void set_off(Time start, size_t size, RegisterFile::Effect effect);

  // From the lowest layer up.
  const AdapterProfile profile_;
  Scheduler& scheduler_;
  const Reporter reporter_;
  MemoryWatch watch_;

  PcieLink link_;
  DeviceMemory device_memory_;
  Dma dma_;
  PayloadWrites payload_;
  PostedWrites posted_;
  Engines timing_;

  ConfigSpace config_;
  RegisterFile registers_;
  MsixTable vectors_;
  bool enables_itself_ = false;

  Memory memory_;
  EventQueues eqs_;
  Completions completions_;
  SharedReceiveQueues srqs_;
  Doorbells doorbells_;
  PortList ports_;
  QueueTable queues_;

  CommandEngine commands_;
  std::unique_ptr<Firmware> firmware_;
};

}  // namespace hcasim
