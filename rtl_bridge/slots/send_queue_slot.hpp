#pragma once

#include "model/profile/profile.hpp"
#include "model/queues/send_queue_block.hpp"
#include "rtl_bridge/harness/harness.hpp"
#include "rtl_bridge/slots/send_queue_ports.hpp"
#include "rtl_bridge/slots/send_queue_scoreboard.hpp"

namespace hcasim::rtl {

/// A Verilated block as the fetcher of all an adapter's send queues. Jobs are offered in order, and
/// each queue has one under way at a time. The block knows a queue by its place in a table, and
/// finds its ring and its doorbell record whole, in a window of addresses for that place.
class SendQueueSlot final : public Harness, public SendQueueBlock, AxiTarget {
 public:
  SendQueueSlot(const Placement& placement, Scheduler& scheduler, const AdapterProfile& profile);

  std::unique_ptr<WqeSource> open(Queue queue) override;

  const SendQueuePorts& ports() const { return ports_; }
  /// Opens a place in the block's table that is not in use. The block may refuse that.
  void try_place(uint32_t place);

 private:
  class Handle;
  struct Open;
  struct Job {
    enum class Kind : uint8_t { open, doorbell, next };

    Kind kind = Kind::next;
    std::shared_ptr<Open> queue;
    uint16_t index = 0;
    /// Of a BlueFlame doorbell.
    std::vector<uint8_t> copy;
  };

  bool drive() override;
  void sample() override;
  void check_done() override;
  bool read(uint64_t address, uint64_t user, Bytes bytes) override;

  void queue(Job job);
  bool may_start(const Job& job) const;
  void start(Job job);
  void configure(const std::shared_ptr<Open>& queue);
  void finish_job(Open& queue);
  Open* open_at(uint64_t place) const;

  SendQueuePorts ports_;
  const Family& family_;
  /// As many as the block can address.
  uint64_t windows_;
  std::optional<SendQueueScoreboard> scoreboard_;
  std::vector<std::shared_ptr<Open>> places_;
  std::vector<uint32_t> vacant_places_;
  uint32_t places_taken_ = 0;
  uint64_t opened_ = 0;
  Fifo<Job> waiting_;
  uint32_t jobs_under_way_ = 0;
  /// The scoreboard is reading, and not the block.
  bool checking_ = false;
  /// The bytes on the pins of `db`.
  std::vector<uint8_t> copy_;
  DecodedWqe answer_;
};

}  // namespace hcasim::rtl
