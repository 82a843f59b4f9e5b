#include "runner/decode/own_entries.hpp"

#include <algorithm>

#include "firmware_if/mlx4/cqe.hpp"
#include "firmware_if/mlx5/cqe.hpp"
#include "firmware_if/mlx5/signature.hpp"

namespace hcasim::runner::decode {

OwnEntries::OwnEntries(Phrases& phrases, Backlog& backlog) : backlog_(backlog) {
  const auto announce = [this](const Match& match) {
    position_ = match.numbers[0];
    size_ = match.numbers[1];
    announced_at_ = backlog_.now();
    entry_.clear();
  };
  // `run -v`; and a trace, which has the entry as one string and so need not state its size.
  phrases.add("CQE number %d %d bytes", announce);
  phrases.add("index %d qp", announce);
}

bool OwnEntries::take(const Row& row) {
  if (!announced_at_ || backlog_.now() - *announced_at_ > 1) return false;
  if (size_ == 0) size_ = row.rows_together * kRowSize;
  if (size_ != mlx4::cqe::kSize && size_ != mlx5::cqe::kSize && size_ != kMaxCqeSize) return false;
  if (entry_.empty()) line_ = row.line;
  entry_.insert(entry_.end(), row.bytes.begin(), row.bytes.end());
  if (entry_.size() == size_) {
    LoggedCqe cqe(family(), line_);
    cqe.set_bytes(0, cqe.family().cqe.within(entry_));
    backlog_.add(cqe, Backlog::Awaits::nothing);
    announced_at_.reset();
  }
  return true;
}

const Family& OwnEntries::family() const {
  if (size_ != mlx5::cqe::kSize) return size_ < mlx5::cqe::kSize ? mlx4::family() : mlx5::family();
  // Both have entries of this size, and only mlx5 signs them. One in 256 of mlx4's looks signed,
  // but its success has zeros where mlx5 has the low bytes of the QPN, and its error reads as a
  // format that such an entry cannot have.
  using namespace mlx5::cqe;
  const ConstBytes entry = entry_;
  const bool is_mlx5 = mlx5::xor_of(entry) == static_cast<uint8_t>(~position_) &&
                       bits(kQpn, 0, 16).get(entry) != 0 &&
                       kFormat.get<Format>(entry) <= Format::scatter32;
  return is_mlx5 ? mlx5::family() : mlx4::family();
}

}  // namespace hcasim::runner::decode
