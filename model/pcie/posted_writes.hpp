#pragma once

#include "firmware_if/formats/cqe.hpp"
#include "model/sim/delay_line.hpp"

namespace hcasim {

/// A CQE or an EQE on its way to host memory. Software can observe when these arrive and in which
/// order, so unlike payload they are written only when they get there.
struct PostedWrite {
  Callback<const PostedWrite&> land;
  uint32_t index = 0;
  uint32_t size = 0;
  std::array<uint8_t, kMaxCqeSize> bytes;
};

class PostedWrites : public DelayLine<PostedWrite> {
 public:
  explicit PostedWrites(Scheduler& scheduler)
      : DelayLine(scheduler, Callback<PostedWrite&>::to<&PostedWrites::arrive>(this)) {}

 private:
  void arrive(PostedWrite& write) { write.land(write); }
};

}  // namespace hcasim
