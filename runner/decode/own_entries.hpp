#pragma once

#include "runner/decode/backlog.hpp"
#include "runner/decode/hex_rows.hpp"
#include "runner/decode/phrases.hpp"

namespace hcasim::runner::decode {

/// Reads the ring entries that hcasim itself prints. They come with their size and position, but
/// the adapter's name may be far away.
class OwnEntries {
 public:
  OwnEntries(Phrases& phrases, Backlog& backlog);

  /// Returns false if the row is not part of such an entry.
  bool take(const Row& row);

 private:
  const Family& family() const;

  Backlog& backlog_;
  /// Set while an entry is due.
  std::optional<Clock> announced_at_;
  uint64_t position_ = 0;
  size_t size_ = 0;
  size_t line_ = 0;
  std::vector<uint8_t> entry_;
};

}  // namespace hcasim::runner::decode
