#pragma once

#include <map>
#include <span>

#include "runner/objects/objects.hpp"

namespace hcasim::runner {

using Buffers = std::vector<Buffer*>;

/// Places one message after another: in each buffer in turn, then some cache lines further on.
class MemoryWalk {
 public:
  struct Spot {
    uint64_t address;
    uint32_t lkey;
    uint32_t rkey;
  };

  /// Refuses buffers that are too small for a message.
  MemoryWalk(const Buffers& buffers, uint64_t length, Place place);

  Spot next() {
    Spot spot = starts_[turn_];
    spot.address += offset_;
    if (++turn_ == starts_.size()) {
      turn_ = 0;
      offset_ = offset_ + stride_ > last_offset_ ? 0 : offset_ + stride_;
    }
    return spot;
  }

 private:
  std::vector<Spot> starts_;
  size_t turn_ = 0;
  uint64_t offset_ = 0;
  uint64_t stride_;
  uint64_t last_offset_ = ~uint64_t{0};
};

/// Cuts `length` bytes into SGEs of equal size; the last takes what is left over.
inline void cut_into(std::span<ibv_sge> sges, uint32_t length) {
  const uint32_t piece = length / sges.size();
  for (ibv_sge& sge : sges) sge.length = piece;
  sges.back().length += length % sges.size();
}

inline void point_at(std::span<ibv_sge> sges, MemoryWalk::Spot spot) {
  for (ibv_sge& sge : sges) {
    sge.addr = spot.address;
    sge.lkey = spot.lkey;
    spot.address += sge.length;
  }
}

/// The buffers of flows that name none. They last from one round of a step to the next.
class ImpliedMemory {
 public:
  explicit ImpliedMemory(Objects& objects) : objects_(objects) {}

  /// Users on one host get the same buffers, unless they give different `owner`s.
  const Buffers& of(const Object& user, const std::string& pd, uint32_t count, uint64_t size,
                    Place place, const void* owner = nullptr);
  /// Writes to the new buffers. Call it when all are made, so that too many are refused before.
  void fill();

 private:
  Objects& objects_;
  uint64_t total_bytes_ = 0;
  Buffers unfilled_;
  std::map<std::tuple<NodeId, std::string, uint32_t, uint64_t, const void*>, Buffers> made_;
};

}  // namespace hcasim::runner
