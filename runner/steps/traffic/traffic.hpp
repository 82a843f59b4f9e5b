#pragma once

#include <infiniband/verbs.h>

#include "runner/scenario/step.hpp"
#include "runner/steps/traffic/figures.hpp"

// The `traffic` and `ping_pong` steps as plain values. The tables in traffic.cpp say what each
// means.
namespace hcasim::runner {

struct FlowSpec {
  Place place;
  std::vector<Ref> qps;
  std::vector<Ref> to;
  ibv_wr_opcode opcode = IBV_WR_SEND;
  uint32_t length = 8;
  /// Of the last message, if that is shorter.
  std::optional<uint32_t> last_length;
  uint64_t count = 1000;
  bool is_inline = false;
  uint32_t sges = 1;
  std::optional<uint32_t> receive_depth;

  std::optional<uint32_t> depth;
  uint32_t list = 1;
  uint32_t signal_every = 1;
  std::vector<Ref> buffers;
  std::vector<Ref> remotes;
  uint32_t regions = 1;
  uint64_t region_size = 4096;

  bool is_send() const { return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM; }
  bool is_atomic() const {
    return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  }
  bool returns_data() const { return opcode == IBV_WR_RDMA_READ || is_atomic(); }
  bool takes_receive() const { return opcode != IBV_WR_RDMA_WRITE && !returns_data(); }
};

struct TrafficStep : Step {
  /// Each message waits for the answer to the one before.
  bool ping_pong = false;
  FlowSpec flow;
  std::vector<FlowSpec> flows;
  std::string name;
  bool breakdown = false;
  uint32_t drop_slowest = 0;
  std::optional<Time> within;
  std::vector<FigureBounds> expect;

  void review(Review& review) const override;
  Action prepare(Run& run) const override;
};

}  // namespace hcasim::runner
