#include "runner/exec/reason_log.hpp"

#include <fmt/core.h>

namespace hcasim::runner {
namespace {

constexpr std::chrono::seconds kInterval{1};
constexpr int kBurst = 20;

}  // namespace

void ReasonLog::on_event(const Event& event) {
  const auto& reason = std::get<ReasonEvent>(event.data);
  // A flush follows an error that has had its line, or is what the program asked for.
  if (reason.reason.cause == Cause::flushed) return;
  const Clock::time_point now = Clock::now();
  if (paid_until_ - now > (kBurst - 1) * kInterval) {
    ++unshown_;
    return;
  }
  paid_until_ = std::max(paid_until_, now) + kInterval;
  count_unshown();
  print_(fmt::format("hcasim: {}: {}\n", names_.host(event.node),
                     names_.sentence(event.node, reason)));
}

void ReasonLog::count_unshown() {
  if (unshown_ == 0) return;
  print_(fmt::format("hcasim: {} more not shown; --trace lists them all\n",
                     std::exchange(unshown_, 0)));
}

}  // namespace hcasim::runner
