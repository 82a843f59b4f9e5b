#pragma once

#include "runner/objects/qp.hpp"

namespace hcasim::runner {

/// A QP's queues in host memory, as the direct verbs give them.
struct QpRings {
  struct Ring {
    Bytes bytes;
    uint32_t stride = 0;
  };

  explicit QpRings(const Qp& qp);

  Ring send;
  Ring receive;
  /// The doorbell record.
  Ring record;
  /// The slot that the provider's next send WQE starts in, not reduced to the ring's size.
  uint32_t next_send = 0;
  /// What the provider would write, and where in its UAR page, to announce a send.
  uint32_t doorbell_offset = 0;
  std::vector<uint8_t> doorbell;
};

/// Writes from `offset` in slot `index` on, around the ring's end.
void write_ring(const QpRings::Ring& ring, uint32_t index, uint32_t offset, const Data& data);

}  // namespace hcasim::runner
