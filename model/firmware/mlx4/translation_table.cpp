#include "model/firmware/mlx4/translation_table.hpp"

namespace hcasim::mlx4 {

void TranslationTable::write(uint64_t index, BusAddress page) {
  erase(index);
  const auto after = runs_.upper_bound(index);
  if (after != runs_.begin()) {
    auto& [first, run] = *std::prev(after);
    if (first + run.count == index && run.address + run.count * kPageSize == page) {
      ++run.count;
      return;
    }
  }
  runs_.emplace_hint(after, index, Run{1, page});
}

bool TranslationTable::read(uint64_t first, uint64_t count, uint8_t log_page_size,
                            PageMap& pages) const {
  for (const uint64_t end = first + count; first < end;) {
    const auto after = runs_.upper_bound(first);
    if (after == runs_.begin()) return false;
    const auto& [start, run] = *std::prev(after);
    const uint64_t into = first - start;
    if (into >= run.count) return false;
    const uint64_t taken =
        log_page_size == kLogPageSize ? std::min(run.count - into, end - first) : 1;
    pages.append(run.address + into * kPageSize, taken << log_page_size);
    first += taken;
  }
  return true;
}

void TranslationTable::erase(uint64_t index) {
  const auto after = runs_.upper_bound(index);
  if (after == runs_.begin()) return;
  const auto holder = std::prev(after);
  const uint64_t into = index - holder->first;
  const Run run = holder->second;
  if (into >= run.count) return;
  if (into + 1 < run.count) {
    runs_.emplace_hint(after, index + 1,
                       Run{run.count - into - 1, run.address + (into + 1) * kPageSize});
  }
  holder->second.count = into;
  if (into == 0) runs_.erase(holder);
}

}  // namespace hcasim::mlx4
