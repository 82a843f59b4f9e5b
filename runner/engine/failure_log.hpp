#pragma once

#include <deque>
#include <map>

#include "runner/engine/drop_log.hpp"
#include "runner/engine/episode.hpp"
#include "runner/objects/objects.hpp"

namespace hcasim::runner {

/// Groups what goes wrong in a run into episodes, and knows which of them steps have expected.
/// Flushes are no part of any: whatever put their QP in an error state is.
class FailureLog : public Listener {
 public:
  FailureLog(EventStream& events, Objects& objects, const Names& names);

  /// The episode that it is a symptom of, or that led to the flush, if any.
  EpisodePtr note(Time time, NodeId node, const ReasonEvent& event);
  void on_event(const Event& event) override;
  /// The fault at `place` will make this host's adapter fail.
  void note_fatal_fault(NodeId node, Place place) { hosts_[node].fatal_injected = place; }
  void forget(const Cq& cq) { cqs_.erase(&cq); }

  /// A step has seen that the QP is in an error state, which accounts for what put it there.
  void expect_failed(const Qp* qp);
  /// From now on the QP is in an error state because a step asked for that.
  void fail_on_purpose(const Qp& qp) { qps_[&qp].failed = false; }
  /// `event` is as in "qp_fatal of QP a".
  void expect_event(NodeId node, std::string_view event);
  /// A step has seen a flush, which `cause` led to.
  void expect_flush(const Qp* qp, const EpisodePtr& cause);
  /// A step has claimed a drop, which accounts for a request that ran out of retries over it.
  void expect_drop(Time time, NodeId node, const ReasonEvent& drop) {
    drops_.claim(time, node, drop);
  }
  /// A step has expected at least `least` in a counter of a host, or else of one of its QPs, which
  /// sums `counts` and stands at `value`. That accounts for the first `least` that it counted.
  void expect_counted(const Host& host, const Qp* qp, CountSet counts, uint64_t least,
                      uint64_t value);
  /// A verb has failed with EIO, as a step expected.
  void expect_dead(const Host& host);

  /// Oldest first.
  std::vector<EpisodePtr> unaccounted() const;

 private:
  struct QpFailures {
    EpisodePtr last;
    /// It is in an error state because of `last`.
    bool failed = false;
    /// Refusals whose NAKs are on their way. Only a DC target has several.
    std::deque<EpisodePtr> unanswered;
    ErrorCounts counted;
  };
  struct Outage {
    EpisodePtr episode;
    Time end = kNever;
  };
  struct HostFailures {
    Place fatal_injected;
    EpisodePtr fatal;
    std::deque<Outage> outages;
    std::deque<std::pair<std::string, EpisodePtr>> unread_events;
    ErrorCounts counted;
  };

  EpisodePtr begin();
  /// Adds to the counts, and tells the symptom what they were.
  void count(const Host& host, const Qp* qp, CountSet counts, Symptom* symptom = nullptr);
  EpisodePtr note_request(Time time, Qp& qp, const ReasonEvent& event);
  EpisodePtr episode_of_send(Time time, const Qp& qp, const Reason& reason,
                             const PostLog::Post* post);
  EpisodePtr episode_of_timeout(const Timeout& timeout, const Qp* peer);
  EpisodePtr episode_of_refusal(const Qp& qp, const Reason& reason);
  EpisodePtr note_stall(Time time, const ReasonEvent& event);
  EpisodePtr note_cq(Time time, NodeId node, const ReasonEvent& event);
  void note_state(NodeId node, const QpStateEvent& change);
  void note_event(Time time, NodeId node, const Eqe& eqe);

  Objects& objects_;
  const Names& names_;
  std::vector<EpisodePtr> episodes_;
  size_t next_tidy_ = 0;
  std::map<const Qp*, QpFailures> qps_;
  std::map<const Cq*, EpisodePtr> cqs_;
  std::map<NodeId, HostFailures> hosts_;
  DropLog drops_;
};

}  // namespace hcasim::runner
