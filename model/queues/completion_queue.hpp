#pragma once

#include "firmware_if/formats/contexts.hpp"
#include "model/pcie/page_map.hpp"
#include "model/pcie/posted_writes.hpp"

namespace hcasim {

class Device;

/// A CQ's side towards the host: its ring, its doorbell record and its moderated events.
class CompletionQueue {
 public:
  CompletionQueue(Device& device, Cqn cqn, const CqContext& context, PageMap ring);

  const CqContext& context() const { return context_; }
  bool broken() const { return broken_; }
  uint32_t consumer_index();
  uint32_t unpolled() { return (next_index_ - consumer_index()) & kMask24; }

  /// The title of a compressed session stands for `count` entries.
  void write(uint32_t index, ConstBytes entry, uint32_t count = 1);
  void write_array(uint32_t index, ConstBytes entry);
  /// See CompressionOutputs.
  bool backed_up();
  void notify();
  /// Raises a CQ error, and fails the QPs that complete here.
  void fail(const Reason& reason, uint8_t syndrome);

  /// Fails those QPs, though not at once: one is in the middle of completing a request.
  void fail_users();

  // For the queue checks: notes whose completion is on its way, to name the one that is lost.
  void expect(Qpn qpn, uint16_t wqe_index);
  void report_first_lost();

  void moderate(Moderation moderation) { context_.moderation = moderation; }
  void replace_ring(const CqContext& context, PageMap ring);

  /// QPs and SRQs that complete here.
  uint32_t users = 0;

 private:
  void forget_written();
  uint64_t offset_of(uint32_t index) const;
  void mark_empty();
  void post(uint32_t index, ConstBytes entry, Callback<const PostedWrite&> on_landing);
  bool store(const PostedWrite& write);
  void land(const PostedWrite& write);
  void land_array(const PostedWrite& write) { store(write); }
  void catch_up();
  void send_event();
  void fail_queue_pairs();

  Device& device_;
  Cqn cqn_;
  CqContext context_;
  PageMap ring_;
  PageMap record_;
  uint32_t next_index_ = 0;
  /// CQEs that the event being held back stands for.
  uint32_t held_ = 0;
  bool broken_ = false;
  Time last_lands_ = 0;
  Timer backlog_timer_;
  Timer moderation_timer_;
  Timer failure_timer_;
  /// From index `first_expected_` on.
  Fifo<std::pair<Qpn, uint16_t>> expected_;
  uint32_t first_expected_ = 0;
};

}  // namespace hcasim
