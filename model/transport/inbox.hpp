#pragma once

#include "firmware_if/formats/cqe.hpp"
#include "model/device/key_table.hpp"
#include "model/queues/receive_queue.hpp"
#include "model/sim/scheduler.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

class QueuePair;

/// The receive WQE that a QP is filling, from whichever queue it came, and its completion.
class Inbox {
 public:
  Inbox(Device& device, QueuePair& qp);

  /// Makes sure that it holds a WQE, if one is posted. An XRC request names the SRQ.
  bool open(SharedReceiveQueue* xrc_srq);
  bool is_open() const { return open_; }

  /// Stores part of the message. `whole` says that it is all of it, which may then go in the CQE.
  Fault store(uint64_t offset, ConstBytes data, bool whole = false);
  void complete(const Packet& last, uint32_t length);
  void complete_frame(const FrameStatus& status, std::optional<uint16_t> vlan_tag, uint32_t length);
  void complete_with_error(const Reason& reason);

  /// Completes the WQE it holds and all in the QP's own queue as flushed, now and from now on.
  void flush();
  /// Gives up the WQE that it holds, with no completion, if it is from this XRC SRQ.
  bool drop_wqe_of(Srqn srq) { return completion_.xrc_srq == srq && std::exchange(open_, false); }
  void halt() { flush_timer_.cancel(); }
  /// The WQE that it holds, and those in the QP's own queue.
  uint32_t waiting();

 private:
  Device& device_;
  QueuePair& qp_;
  std::optional<ReceiveQueue> own_;
  bool open_ = false;
  ReceiveWqe wqe_;
  Accessor accessor_{};
  Cqn cq_{};
  Completion completion_;
  Timer flush_timer_;
};

}  // namespace hcasim
