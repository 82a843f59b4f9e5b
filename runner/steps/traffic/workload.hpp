#pragma once

#include <deque>

#include "runner/steps/traffic/software.hpp"

namespace hcasim::runner {

/// One round of a `traffic` or `ping_pong` step: the software of every host that takes part.
class Workload {
 public:
  /// `stages` may be null.
  Workload(Run& run, const TrafficStep& step, ImpliedMemory& memory, StageClock* stages);

  Figures run();

 private:
  void add(const FlowSpec& flow);
  Qp& destination(const FlowSpec& flow, size_t index, const Qp& from) const;
  void add_free(const FlowSpec& flow, Qp& from, Qp& to);
  SendStream& add_answered(const FlowSpec& flow, Qp& from, Qp& to, SendStream::Pace pace);
  void add_receives(const FlowSpec& flow, Qp& at, SendStream* answer);
  MemoryWalk& walk(const FlowSpec& flow, const Object& user, const std::string& pd,
                   const std::vector<Ref>& named, uint64_t length);
  /// A buffer for one message that nothing else touches.
  Buffer& own_buffer(const FlowSpec& flow, const Qp& qp, const void* owner);

  Figures figures(Time start) const;

  Run& run_;
  const TrafficStep& step_;
  ImpliedMemory& memory_;
  std::map<std::tuple<const void*, NodeId, std::string, uint64_t>, MemoryWalk> walks_;
  std::deque<MemoryWalk> own_walks_;
  Software software_;
};

}  // namespace hcasim::runner
