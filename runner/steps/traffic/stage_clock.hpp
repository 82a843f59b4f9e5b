#pragma once

#include "model/sim/events.hpp"
#include "runner/steps/traffic/statistics.hpp"

namespace hcasim::runner {

/// The mean time that messages spend in each stage. It adds up the times at which they pass each
/// mark, so it need not tell one message from another.
class StageClock final : Listener {
 public:
  enum class Mark : uint8_t { begun, rung, decoded, left, arrived, noticed };

  explicit StageClock(EventStream& events) {
    events.subscribe(*this, kEventKinds<WqeEvent, PacketEvent>);
  }

  void reset() { marks_ = {}; }
  void pass(Mark mark, Time when, uint64_t messages = 1) {
    marks_[raw(mark)].times += when * messages;
    marks_[raw(mark)].messages += messages;
  }
  /// Adds nothing unless every message passed each mark once: none was lost or sent again.
  void report(Figures& figures) const;

 private:
  struct Passages {
    /// May wrap around; only differences are used.
    Time times = 0;
    uint64_t messages = 0;
  };

  void on_event(const Event& event) override;

  std::array<Passages, raw(Mark::noticed) + 1> marks_{};
};

}  // namespace hcasim::runner
