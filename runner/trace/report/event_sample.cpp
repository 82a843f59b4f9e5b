#include "runner/trace/report/event_sample.hpp"

#include <algorithm>

namespace hcasim::runner {
namespace {

constexpr size_t kAroundError = 40;

}  // namespace

void EventSample::add(std::string_view text, bool is_error) {
  recent_[count_++ % recent_.size()] = text;
  if (is_error && kept_.size() < most_ - std::min(most_, recent_.size())) {
    keep_recent(kAroundError);
    keep_until_ = count_ + kAroundError;
  }
  if (count_ <= std::max<uint64_t>(most_ / 2, keep_until_)) keep_recent(1);
}

const std::vector<EventSample::Kept>& EventSample::finish() {
  keep_recent(recent_.size());
  return kept_;
}

void EventSample::keep_recent(size_t lines) {
  uint64_t first = count_ - std::min<uint64_t>({lines, recent_.size(), count_});
  if (!kept_.empty()) first = std::max(first, kept_.back().ordinal + 1);
  for (; first < count_; ++first) kept_.push_back({first, recent_[first % recent_.size()]});
}

}  // namespace hcasim::runner
