#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <optional>

#include "runner/faults/faulty_cable.hpp"
#include "runner/testbed/testbed.hpp"
#include "tests/verbs/adapters.hpp"

namespace hcasim::runner {

inline constexpr int kAllAccess = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                  IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

/// One host's objects.
struct End {
  NodeId host = 0;
  ibv_context* context = nullptr;
  ibv_pd* pd = nullptr;
  ibv_cq* cq = nullptr;
  ibv_qp* qp = nullptr;
  std::vector<uint8_t> memory;
  ibv_mr* region = nullptr;

  uint64_t address(size_t offset = 0) const {
    return reinterpret_cast<uint64_t>(memory.data()) + offset;
  }
  ibv_sge sge(size_t offset, uint32_t length) const {
    return {address(offset), length, region->lkey};
  }
};

struct Connection {
  ibv_mtu mtu = IBV_MTU_1024;
  uint32_t psn = 0;
  uint8_t retries = 7;
  uint8_t reads = 4;
};

/// Two hosts on a switch, for tests written against plain verbs. The parameter is the adapter.
class Pair : public testing::TestWithParam<const char*> {
 protected:
  static constexpr uint32_t kDepth = 64;
  static constexpr uint32_t kSges = 4;
  static constexpr uint32_t kInline = 200;

  /// Gives each end a PD, a CQ and a region.
  void start(size_t memory_size = 1 << 16, bool fragmented = false);
  void TearDown() override;

  static ibv_qp* create_qp(End& end, ibv_qp_type type = IBV_QPT_RC);
  /// Replaces both ends' QPs by new ones in RTS.
  void connect(const Connection& connection = {}, ibv_qp_type type = IBV_QPT_RC);
  /// The next completion, or nothing once the devices are idle.
  std::optional<ibv_wc> poll(const End& end);

  EventStream events;
  PacketFaults faults{events, 1};
  std::deque<FaultyCable> cables;
  std::optional<Testbed> testbed;
  End a;
  End b;

 private:
  void walk_to_rts(const End& end, const End& peer, const Connection& connection);
};

}  // namespace hcasim::runner
