#pragma once

#include <map>

#include "model/queues/send_queue.hpp"

namespace hcasim {

class Device;
class QueuePair;

/// Looks for mistakes with a send queue that hardware lets pass. It changes nothing that the
/// adapter does, and its reads take no simulated time.
class SendChecks {
 public:
  SendChecks(Device& device, QueuePair& qp);

  /// `oldest` is the index of the first WQE that is not finished.
  void on_doorbell(const Doorbell& doorbell, uint16_t oldest);
  void on_fetch(uint16_t index, ConstBytes wqe);
  void on_finish(uint16_t index);

 private:
  void remember_until(uint16_t end);
  /// Shows the WQE as the ring now has it.
  void warn(uint16_t index, const Reason& reason);

  Device& device_;
  QueuePair& qp_;
  SendQueue ring_;
  PageMap record_;
  WqeBuffer buffer_;
  /// Each unfinished WQE as it was when the adapter first learned of it.
  std::map<uint16_t, std::vector<uint8_t>> originals_;
  /// The index after the last of these.
  uint16_t remembered_ = 0;
};

}  // namespace hcasim
