#pragma once

#include <functional>

#include "model/sim/events.hpp"

namespace hcasim {

/// Calls a function for each event.
class Tap : public Listener {
 public:
  Tap(EventStream& events, EventKinds kinds, std::function<void(const Event&)> see)
      : see_(std::move(see)) {
    events.subscribe(*this, kinds);
  }
  void on_event(const Event& event) override { see_(event); }

 private:
  std::function<void(const Event&)> see_;
};

}  // namespace hcasim
