#include "runner/decode/dumps.hpp"

#include <algorithm>

#include "runner/decode/likeness.hpp"

namespace hcasim::runner::decode {
namespace {

constexpr size_t kMostWaiting = 256;

size_t rows_of(const Family& family) { return family.cqe.size / kRowSize; }

/// Whether what the log says of a row's place lets it be the last of a CQE.
bool can_end(const Family& family, const Row& row) {
  if (row.offset) return (*row.offset + kRowSize) % family.cqe.size == 0;
  // A whole ring entry on one line has the CQE at its end.
  return row.rows_after == 0 || row.rows_together != kMaxCqeSize / kRowSize;
}

}  // namespace

Dumps::Dumps(Phrases& phrases, Backlog& backlog, std::function<void(size_t)> on_missing)
    : backlog_(backlog), on_missing_(std::move(on_missing)) {
  const auto label = [&](std::string_view pattern, Label meaning) {
    phrases.add(pattern, [this, meaning](const Match&) {
      // "CQE ... WQE index" is still about a CQE, and "WQE DUMP ... WQE index" goes on below.
      if (meaning == Label::wqe_on_this_line && line_labelled_) return;
      label_ = meaning;
      labelled_at_ = backlog_.now();
      line_labelled_ = true;
      next_wqe_offset_.reset();
    });
  };
  label("cqe|CQE|cqe_dump", Label::cqe);
  label("Error CQ", Label::ring);
  label("WQE DUMP|dump", Label::wqe);
  label("dump|Related|Error wqe|WQE|SQ|RQ at|qpn", Label::wqe);
  label("wqe|WQE", Label::wqe_on_this_line);

  const auto promise = [this](const Match& match) {
    named_family_ = &mlx5::family();
    if (label_ != Label::cqe) label_ = Label::none;
    if (promised_.size() < kMostWaiting) promised_.push_back({match.first_line, backlog_.now()});
  };
  phrases.add("got completion with error", promise);
  phrases.add("dump error cqe", promise);
  phrases.add("MLX5 Error CQE", promise);
  phrases.add("CQE contents", [this](const Match&) { named_family_ = &mlx4::family(); });
  phrases.add("connectx %d", [this](const Match& match) {
    named_family_ = match.numbers[0] <= 3 ? &mlx4::family() : &mlx5::family();
  });
}

void Dumps::note_family(std::string_view word) {
  for (const Family* family : families()) {
    if (word.starts_with(family->name)) named_family_ = family;
  }
}

Dumps::Label Dumps::label_of(const Row& row) {
  if (label_ == Label::wqe_on_this_line) return Label::wqe;
  const Clock distance = backlog_.now() - labelled_at_;
  if (label_ == Label::wqe && row.offset) {
    // The line that announces it is long, and may have been wrapped.
    if (next_wqe_offset_ ? row.offset != next_wqe_offset_ : distance > 2)
      return label_ = Label::none;
    next_wqe_offset_ = *row.offset + kRowSize;
    return Label::wqe;
  }
  return distance <= 1 ? label_ : Label::none;
}

void Dumps::on_row(const Row& row) {
  const Waiting last{row, label_of(row), backlog_.now()};
  if (last.label == Label::wqe) return;
  for (const Family* family : families()) {
    if (can_end(*family, row) && try_as_last_row(*family, last)) return;
  }
  // Rows that fill a CQE and are none would be taken for the start of the next.
  const Family& likely = named_family_ != nullptr ? *named_family_ : mlx5::family();
  const size_t before = rows_of(likely) - 1;
  if (row.offset ? can_end(likely, row) : promised_.empty() && waiting_.size() >= before) {
    rows_before(last, before);
    return forget(before);
  }
  if (waiting_.size() == kMostWaiting) waiting_.erase(waiting_.begin());
  waiting_.push_back(last);
}

bool Dumps::try_as_last_row(const Family& family, const Waiting& last) {
  const size_t count = rows_of(family) - 1;
  if (std::ranges::count(last.row.bytes, 0) == kRowSize) return false;
  const std::vector<const Waiting*>& before = rows_before(last, count);
  const Waiting& first = before.empty() ? last : *before.front();
  LoggedCqe cqe(family, first.row.line);
  for (size_t i = 0; i < before.size(); ++i) cqe.set_bytes(i * kRowSize, before[i]->row.bytes);
  cqe.set_bytes(count * kRowSize, last.row.bytes);

  const bool expected = named_family_ != nullptr      ? named_family_ == &family
                        : last.row.rows_together == 2 ? count == 1
                                                      : count != 1;
  const bool called_cqe = expected && first.label == Label::cqe;
  const Likeness like = likeness(cqe);
  if (cqe.is(CqeTraits::error)) {
    const bool announced = called_cqe || (expected && !promised_.empty());
    if (like < (announced ? Likeness::possible : Likeness::typical)) return false;
    if (like == Likeness::possible && before.empty() && !last.row.offset) return false;
  } else {
    // The successes of a ring would bury its errors.
    const bool in_ring = first.label == Label::ring || first.row.offset.value_or(0) >= kMaxCqeSize;
    if (!expected || before.empty() || in_ring || (!promised_.empty() && !called_cqe)) return false;
    if (like < (called_cqe ? Likeness::possible : Likeness::typical)) return false;
  }

  forget(count);
  if (!promised_.empty()) promised_.pop_front();
  if (label_ == Label::cqe) label_ = Label::none;
  backlog_.add_dump(cqe);
  return true;
}

std::vector<const Dumps::Waiting*>& Dumps::rows_before(const Waiting& last, size_t count) {
  const auto choose = [&](auto belongs) {
    chosen_.clear();
    for (const Waiting& each : waiting_) {
      if (belongs(each.row)) chosen_.push_back(&each);
    }
    return chosen_.size() == count;
  };
  const bool alone = waiting_.size() == count;
  if (alone ? !mixed_ && choose([](const Row&) { return true; })
            : choose([&](const Row& row) { return row.prefix == last.row.prefix; })) {
    return chosen_;
  }
  // Whichever dump they are of, zeros are zeros.
  choose([](const Row& row) { return std::ranges::count(row.bytes, 0) == kRowSize; });
  const bool zeros = !mixed_ && chosen_.size() == waiting_.size() && chosen_.size() >= count;
  chosen_.resize(zeros ? count : 0);
  return chosen_;
}

/// Drops the rows that `rows_before` chose, or else the oldest.
void Dumps::forget(size_t count) {
  if (chosen_.empty()) {
    waiting_.erase(waiting_.begin(), waiting_.begin() + std::min(count, waiting_.size()));
    mixed_ = true;
  }
  for (; !chosen_.empty(); chosen_.pop_back()) {
    waiting_.erase(waiting_.begin() + (chosen_.back() - waiting_.data()));
  }
  if (waiting_.empty()) mixed_ = false;
}

void Dumps::end_line() {
  line_labelled_ = false;
  if (label_ == Label::wqe_on_this_line) label_ = Label::none;
  const auto stale = [this](const auto& each) { return backlog_.now() - each.since >= kPatience; };
  for (; !promised_.empty() && stale(promised_.front()); promised_.pop_front()) {
    on_missing_(promised_.front().line);
  }
  if (waiting_.empty() || !stale(waiting_.front())) return;
  std::erase_if(waiting_, stale);
  mixed_ = !waiting_.empty();
}

}  // namespace hcasim::runner::decode
