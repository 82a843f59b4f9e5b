#pragma once

#include <functional>
#include <memory>

#include "model/queues/send_queue.hpp"

namespace hcasim {

/// One send queue inside a block, which takes its time. Destroying it closes the queue.
class WqeSource {
 public:
  virtual ~WqeSource() = default;

  virtual void ring(const Doorbell& doorbell) = 0;
  /// Whether a WQE may yet come without another doorbell.
  virtual bool rung() const = 0;
  /// The index of the next WQE.
  virtual uint16_t head() const = 0;
  /// Takes the next WQE, decoded. If that has yet to be fetched, it returns false, and the queue's
  /// `on_wqe` is called once it is there.
  virtual bool fetch(WqeBuffer& buffer, SendQueue::Fetched& fetched, SendWqe& wqe) = 0;
};

/// The `send_queue` slot: doorbells in, decoded WQEs out. Without a block there, each requester
/// reads its own `SendQueue`.
class SendQueueBlock {
 public:
  struct Queue {
    const QpContext& context;
    WqeRules rules;
    std::function<bool(uint64_t position, Bytes)> read_ring;
    std::function<bool(Bytes)> read_record;
    std::function<void()> on_wqe;
  };

  virtual ~SendQueueBlock() = default;
  virtual std::unique_ptr<WqeSource> open(Queue queue) = 0;
};

}  // namespace hcasim
