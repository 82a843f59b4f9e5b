#pragma once

#include <deque>

#include "runner/steps/traffic/core.hpp"

namespace hcasim::runner {

/// The streams of one round of a step, and the cores that serve them, on every host.
class Software {
 public:
  /// `stages` may be null.
  Software(Run& run, Place place, StageClock* stages) : tally{run, place, stages} {}
  Software(const Software&) = delete;
  Software& operator=(const Software&) = delete;
  ~Software();

  /// `remote` is for writes, reads and atomics.
  SendStream& add_sends(const FlowSpec& flow, Qp& from, Qp& to, SendStream::Pace pace,
                        MemoryWalk& local, MemoryWalk* remote);
  /// `answer`, if given, may post once for each message that comes.
  void add_receives(const FlowSpec& flow, Qp& at, const std::function<MemoryWalk&()>& memory,
                    SendStream* answer);
  /// The stream looks at its memory whenever a write lands on its host.
  void spin(SendStream& stream) { watchers_[stream.qp.host.node].spinning.push_back(&stream); }

  /// Lets time pass until all streams have ended. With `may_lose`, not every receive need complete.
  void run(std::optional<Time> within, bool may_lose);

  Tally tally;
  std::deque<SendStream> sends;

 private:
  /// Passes on to a host's cores what its adapter writes.
  struct Watcher {
    void on_cqe(Cqn cqn);
    void on_write();

    std::optional<MemoryWatch> before;
    tsl::robin_map<uint32_t, Core*> cores;
    std::vector<SendStream*> spinning;
  };

  Core& core_of(Cq& cq);
  void start();
  void wait(std::optional<Time> within, bool may_lose);

  std::map<NodeId, Watcher> watchers_;
  std::deque<ReceiveStream> receives_;
  std::unordered_map<const Object*, ReceiveStream*> receives_by_queue_;
  std::deque<Core> cores_;
};

}  // namespace hcasim::runner
