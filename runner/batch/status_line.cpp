#include "runner/batch/status_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace hcasim::runner {

bool is_terminal(FILE* stream) {
  const char* const kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Isolation StatusLine::watching(Isolation isolation) {
  if (on_terminal_) isolation.on_progress = [this](const Progress& progress) { show(progress); };
  return isolation;
}

void StatusLine::show(size_t runs_done, size_t runs) {
  count_ = fmt::format("[{}/{}] running", runs_done, runs);
  if (on_terminal_) fmt::print(stderr, "{}", count_);
}

void StatusLine::show(const Progress& progress) const {
  std::string text =
      fmt::format("{:.3f} ms simulated", static_cast<double>(progress.time) / kMillisecond);
  // The two counts are not read at one instant.
  const uint64_t all = progress.messages;
  if (const uint64_t left = std::min<uint64_t>(progress.messages_left, all); left != 0) {
    text += fmt::format(", {}% of {} messages", 100 * (all - left) / all, all);
  }
  fmt::print(stderr, "\r{}: {}\033[K", count_, text);
}

void StatusLine::clear() const {
  if (on_terminal_) fmt::print(stderr, "\r\033[K");
}

}  // namespace hcasim::runner
