#pragma once

#include <map>

#include "rtl_bridge/harness/axi_memory.hpp"
#include "rtl_bridge/slots/decoded_wqe.hpp"

namespace hcasim::rtl {

/// Gives the model's send queues each job that a block has answered, and throws a Misbehaviour
/// where the answers differ. Software may post at any time, so the model sees the bytes that the
/// block saw.
class SendQueueScoreboard final : HostBus {
 public:
  /// `memory` is for what the block has not read.
  SendQueueScoreboard(const AdapterProfile& profile, AxiTarget& memory);

  void open(uint32_t place, uint64_t ring, uint64_t record, QpContext context);
  void note_read(uint32_t place, uint64_t address, ConstBytes bytes, bool ok);
  /// The block is offered a doorbell, so what it knows of the doorbell record is out of date.
  void note_doorbell(uint32_t place) { queues_.at(place).reads.clear(); }
  /// Without a doorbell, the job was a call for the next WQE.
  void check(uint32_t place, const Doorbell* doorbell, const WqeInterpreter& interpreter, Qpn qpn,
             const DecodedWqe& answer);

 private:
  struct Read {
    uint64_t address;
    std::vector<uint8_t> bytes;
    bool ok;
  };
  struct Queue {
    uint64_t record;
    PageMap pages;
    std::optional<SendQueue> model;
    std::vector<Read> reads;
  };

  Answer read(Time time, BusAddress address, Bytes data) override;
  Answer write(Time /*time*/, BusAddress /*address*/, ConstBytes /*data*/) override {
    return {false};
  }
  void interrupt(Time /*time*/, BusAddress /*address*/, ConstBytes /*message*/) override {}
  DmaWindow window_at(BusAddress /*address*/) override { return {.last = ~BusAddress{0}}; }

  const Family& family_;
  AxiTarget& memory_;
  // The model's reads take no time of the adapter's.
  Scheduler scheduler_;
  EventStream no_listeners_;
  Reporter reporter_{scheduler_, no_listeners_, 0};
  PcieLink link_;
  Dma dma_{scheduler_, *this, link_, reporter_};
  std::map<uint32_t, Queue> queues_;
  const Queue* checked_ = nullptr;
  WqeBuffer buffer_;
};

}  // namespace hcasim::rtl
