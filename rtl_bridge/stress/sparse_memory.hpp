#pragma once

#include <unordered_map>

#include "rtl_bridge/stress/random_peer_tables.hpp"

namespace hcasim::rtl {

/// Memory for regions of any size and place. Bytes that were not written have values that follow
/// from their addresses.
class SparseMemory final : public AxiTarget {
 public:
  bool read(uint64_t address, uint64_t /*user*/, Bytes bytes) override {
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = at(address + i);
    return answers(address, bytes.size());
  }
  bool write(uint64_t address, uint64_t /*user*/, ConstBytes bytes) override {
    for (size_t i = 0; i < bytes.size(); ++i) at(address + i) = bytes[i];
    return answers(address, bytes.size());
  }

  /// An access must touch one of the regions that were added since `clear`.
  void add(const Region& region) { regions_.push_back(region); }
  /// Until `clear`, an access that touches this byte fails.
  void break_byte(uint64_t address) { broken_byte_ = address; }
  void clear() {
    broken_byte_.reset();
    regions_.clear();
    lines_.clear();
  }

 private:
  using Line = std::array<uint8_t, 64>;

  bool answers(uint64_t address, uint64_t size) const {
    if (broken_byte_ && *broken_byte_ - address < size) return false;
    return address >> 60 != kBrokenMemory &&
           std::ranges::any_of(regions_, [&](const Region& region) {
             return address < region.address + region.length && region.address < address + size;
           });
  }

  uint8_t& at(uint64_t address) {
    const auto [line, is_new] = lines_.try_emplace(address / sizeof(Line));
    for (uint64_t i = 0, mixed = line->first; is_new && i < sizeof(Line); ++i) {
      mixed = (mixed ^ mixed >> 29) * 0x9e3779b97f4a7c15 + 1;
      line->second.at(i) = mixed >> 56;
    }
    return line->second.at(address % sizeof(Line));
  }

  std::vector<Region> regions_;
  std::optional<uint64_t> broken_byte_;
  std::unordered_map<uint64_t, Line> lines_;
};

}  // namespace hcasim::rtl
