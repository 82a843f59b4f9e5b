#pragma once

#include "model/sim/fifo.hpp"
#include "runner/engine/run.hpp"
#include "runner/steps/traffic/memory_walk.hpp"
#include "runner/steps/traffic/stage_clock.hpp"
#include "runner/steps/traffic/traffic.hpp"

namespace hcasim::runner {

class Core;

/// What the software of one step has in common.
struct Tally {
  Run& run;
  Place place;
  StageClock* stages;
  Latencies latencies;
  std::optional<PeakRate> peak;
  /// Sends that have yet to complete, and receives.
  uint64_t sends_due = 0;
  uint64_t receives_due = 0;
  /// When software dealt with the last of them.
  Time finished = 0;
  std::exception_ptr failure;
};

/// The messages of one QP.
class SendStream {
 public:
  /// What its posts wait for, besides room in the queue.
  enum class Pace : uint8_t {
    free,
    /// The completion of the one before.
    alone,
    /// A message from the peer, except for the first post; and the same, with no exception.
    ping,
    pong,
    /// A call of `answer_from`, for each.
    held,
  };

  /// `remote` is for writes, reads and atomics.
  SendStream(Tally& tally, const FlowSpec& flow, Qp& qp, const Qp& to, Pace pace, MemoryWalk& local,
             MemoryWalk* remote);

  bool can_post() const { return posted_ < allowed_ && posted_ + batch() <= completed_ + depth_; }
  /// Requests in the next call.
  uint32_t batch() const { return std::min<uint64_t>(list_.size(), flow.count - posted_); }
  /// Software began this post at `begun`.
  void post(Time begun);
  void complete(const ibv_wc& wc, Time when);
  /// Software has seen the peer's message, and can answer from `when` on.
  void answer_from(Time when);
  /// For a ping-pong of writes: each message ends in its number, which the peer spins on.
  void signal_in_memory(uint8_t& outgoing, uint8_t& incoming);
  /// Before the first post of any stream.
  void start();
  /// A write becomes visible on this host at `when`.
  void look_at_memory();

  uint32_t most_completions() const { return divide_up(depth_, flow.signal_every) + 1; }
  uint64_t data_packets() const { return completed_ * packets_; }

  const FlowSpec& flow;
  Qp& qp;
  Core* core = nullptr;
  /// It is in its core's queue.
  bool queued = false;
  Time not_before = 0;
  Time last_completion = 0;

 private:
  struct DestroyAh {
    void operator()(ibv_ah* ah) const { ibv_destroy_ah(ah); }
  };

  void check() const;
  ibv_send_wr first_request(const Qp& to);
  void fill(ibv_send_wr& request, Time begun);
  void record_post(Time begun, uint32_t requests);

  Tally& tally_;
  const Pace pace_;
  MemoryWalk& local_;
  MemoryWalk* const remote_;
  const uint32_t depth_;
  const uint32_t packets_;
  const uint32_t flags_;
  const std::string_view opcode_name_;
  std::unique_ptr<ibv_ah, DestroyAh> ah_;
  std::vector<ibv_sge> sges_;
  std::vector<ibv_send_wr> list_;

  uint64_t allowed_;
  uint64_t posted_ = 0;
  uint64_t completed_ = 0;
  uint32_t until_signal_;
  Fifo<Time> signalled_;
  Time last_begun_ = 0;
  uint8_t* outgoing_ = nullptr;
  uint8_t* incoming_ = nullptr;
  uint8_t last_incoming_ = 0;
};

/// Keeps a receive queue, shared or not, supplied until it has had a receive for each message.
class ReceiveStream {
 public:
  ReceiveStream(Tally& tally, const Qp& qp, const FlowSpec& flow, MemoryWalk& memory);

  /// The bytes that a receive needs for a message of this flow.
  static uint32_t room_for(const Qp& qp, const FlowSpec& flow);

  void expect(const Qp& qp, const FlowSpec& flow);
  void fill_queue();
  /// Returns whether it posted one.
  bool post();
  uint32_t most_completions() const { return std::min<uint64_t>(depth_, owed_); }

 private:
  Tally& tally_;
  const Qp& qp_;
  MemoryWalk& memory_;
  const uint32_t length_;
  const uint32_t depth_;
  std::vector<ibv_sge> sges_;
  uint64_t owed_ = 0;
  uint64_t posted_ = 0;
};

}  // namespace hcasim::runner
