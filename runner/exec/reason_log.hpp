#pragma once

#include <chrono>
#include <functional>

#include "runner/engine/names.hpp"

namespace hcasim::runner {

/// Says why each error completion, NAK and drop happened: a burst of lines, then one a second.
class ReasonLog : public Listener {
 public:
  ReasonLog(const Names& names, std::function<void(const std::string& line)> print)
      : names_(names), print_(std::move(print)) {}

  void on_event(const Event& event) override;
  /// Says how many were left out since the last line, if any.
  void count_unshown();

 private:
  using Clock = std::chrono::steady_clock;

  const Names& names_;
  std::function<void(const std::string&)> print_;
  /// When the lines so far would have been through, at the steady rate.
  Clock::time_point paid_until_;
  uint64_t unshown_ = 0;
};

}  // namespace hcasim::runner
