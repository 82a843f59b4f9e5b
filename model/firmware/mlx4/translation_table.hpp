#pragma once

#include <map>

#include "model/pcie/page_map.hpp"

namespace hcasim::mlx4 {

/// The table of page addresses that contexts point into. Entries that step by 4 KiB are stored as
/// one run, so a large region costs no more than a small one.
class TranslationTable {
 public:
  void write(uint64_t index, BusAddress page);
  /// Appends the `count` pages from entry `first` on; false if one was never written.
  bool read(uint64_t first, uint64_t count, uint8_t log_page_size, PageMap& pages) const;

 private:
  struct Run {
    uint64_t count;
    BusAddress address;
  };

  void erase(uint64_t index);

  /// By first index.
  std::map<uint64_t, Run> runs_;
};

}  // namespace hcasim::mlx4
