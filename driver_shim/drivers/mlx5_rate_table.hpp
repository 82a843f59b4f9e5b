#pragma once

#include "driver_shim/drivers/mlx5_commands.hpp"
#include "firmware_if/mlx5/ethernet.hpp"

namespace hcasim::shim {

/// The adapter's rates for packet pacing. SQs with the same rate share an entry.
class Mlx5RateTable {
 public:
  /// The entry is in use for as long as this is held. Null stands for no limit.
  using Index = std::shared_ptr<const uint16_t>;

  explicit Mlx5RateTable(mlx5::Commands& commands) : commands_(commands) {}

  Index take(RateLimit limit) {
    using namespace mlx5;
    if (limit.kbps == 0) return nullptr;
    for (const Entry& entry : entries_) {
      if (entry.limit == limit && !entry.index.expired()) return entry.index.lock();
    }
    const auto unused =
        std::ranges::find_if(entries_, [](const Entry& entry) { return entry.index.expired(); });
    require(unused != entries_.end(), ENOSPC);
    Index index = std::make_shared<const uint16_t>(unused - entries_.begin() + 1);
    Message input = command(Command::set_pp_rate_limit, 0, rate_table::kCommandSize);
    rate_table::kIndex.set(input, *index);
    pack(rate_layout, limit, Bytes(input).subspan(rate_table::kEntryAt));
    commands_.run(input);
    *unused = {limit, index};
    return index;
  }

 private:
  struct Entry {
    RateLimit limit;
    std::weak_ptr<const uint16_t> index;
  };

  mlx5::Commands& commands_;
  std::array<Entry, mlx5::rate_table::kEntries - 1> entries_;
};

}  // namespace hcasim::shim
