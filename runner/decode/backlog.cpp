#include "runner/decode/backlog.hpp"

#include <algorithm>

namespace hcasim::runner::decode {
namespace {

constexpr size_t kMostEntries = 256;

}  // namespace

void Backlog::add(const LoggedCqe& cqe, Awaits awaits, size_t source) {
  entries_.push_back({cqe, awaits, source, now_});
  release();
}

void Backlog::add_dump(const LoggedCqe& dump) {
  for (Entry& entry : entries_) {
    if (entry.awaits == Awaits::dump && entry.cqe.absorb(dump)) {
      entry.awaits = Awaits::nothing;
      return;
    }
  }
  add(dump, Awaits::nothing);
}

Backlog::Entry* Backlog::find_first_line(size_t source) {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
    return entry.awaits == Awaits::second_line &&
           (entry.source == source || entry.source == 0 || source == 0);
  });
  return found == entries_.rend() ? nullptr : &*found;
}

void Backlog::finish() {
  now_ += kPatience;
  release();
}

void Backlog::release() {
  for (; !entries_.empty(); entries_.pop_front()) {
    const Entry& first = entries_.front();
    const bool waits = first.awaits != Awaits::nothing && now_ - first.since < kPatience;
    if (waits && entries_.size() <= kMostEntries) return;
    on_cqe_(first.cqe);
  }
}

}  // namespace hcasim::runner::decode
