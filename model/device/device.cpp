#include "model/device/device.hpp"

#include "model/ethernet/steering.hpp"
#include "model/firmware/firmware.hpp"

namespace hcasim {

PipelineTiming::PipelineTiming(const AdapterProfile& profile)
    : wqe_interval(profile.time_of(profile.pipeline.wqe_interval)),
      packet_interval(profile.time_of(profile.pipeline.packet_interval)),
      send_latency(profile.time_of(profile.pipeline.send_latency)),
      receive_latency(profile.time_of(profile.pipeline.receive_latency)),
      completion_latency(profile.time_of(profile.pipeline.completion_latency)) {}

Device::Device(Scheduler& shared_scheduler, const EventStream& events, NodeId node, HostBus& host,
               AdapterProfile adapter_profile, const PortIdentity& identity)
    : profile(std::move(adapter_profile)),
      family(*profile.family),
      timing(profile),
      scheduler(shared_scheduler),
      reporter(scheduler, events, node),
      bus(host),
      dma(bus, reporter),
      pcie(scheduler, profile.pcie),
      posted(scheduler),
      port(*this, identity),
      arbiter(port),
      completions(*this),
      doorbells(*this),
      steering(std::make_unique<Steering>(*this)),
      firmware_(make_firmware(*this)) {}

Device::~Device() = default;

bool Device::write_bar(Time start, uint64_t address, ConstBytes data) {
  if (!family.is_doorbell(address)) return firmware_->write_register(address, data);
  if (data.size() > Doorbells::kMaxWrite) return false;
  doorbells.store(start, address, data);
  return true;
}

bool Device::read_bar(uint64_t address, Bytes data) {
  return !family.is_doorbell(address) && firmware_->read_register(address, data);
}

std::vector<PendingWork> Device::pending_work() const {
  std::vector<PendingWork> pending;
  for (const QueuePair* qp : qps.in_order()) {
    for (std::string& description : qp->pending_work())
      pending.push_back({qp->number, std::move(description)});
  }
  return pending;
}

void Device::fail_request(std::optional<Qpn> qp, uint64_t nth, Syndrome syndrome) {
  request_faults.order(qp, nth, syndrome);
}

bool Device::fail_command(std::string_view name, uint64_t nth, CommandStatus status) {
  return firmware_->fail_command(name, nth, status);
}

void Device::fail_fatally() {
  if (std::exchange(dead_, true)) return;
  for (QueuePair* qp : qps.in_order()) qp->halt();
  eqs.raise(EventType::device_fatal, 0);
}

void Device::note_entry_written() {
  scheduler.note_progress();
  if (watch.entry_written) watch.entry_written();
}

void Device::note_cqe_written(Cqn cqn) {
  if (!watch.cqe_written) return note_entry_written();
  scheduler.note_progress();
  watch.cqe_written(cqn);
}

void Device::settle() {
  doorbells.drain();
  completions.drain();
}

}  // namespace hcasim
