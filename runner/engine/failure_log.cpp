#include "runner/engine/failure_log.hpp"

#include <fmt/core.h>

#include "runner/config/verbs_names.hpp"
#include "runner/engine/transcript.hpp"

namespace hcasim::runner {
namespace {

void add_symptom(Episode& episode, Symptom symptom) {
  if (!episode.accounted_for) episode.symptoms.push_back(std::move(symptom));
}

const PostLog::Post* post_of(const Qp& qp, const ReasonEvent& event) {
  switch (event.effect) {
    case ReasonEvent::Effect::send_completion: return qp.sends.find(event.wqe_index);
    case ReasonEvent::Effect::receive_completion:
      return (qp.srq != nullptr ? qp.srq->receives : qp.receives).find(event.wqe_index);
    default: return nullptr;
  }
}

CountSet counts_of(const ReasonEvent& event) {
  using enum ReasonEvent::Effect;
  const bool is_send = event.effect == send_completion;
  CountSet counts = 0;
  if (const Nak nak = info(event.reason.cause).nak; !is_send) {
    if (nak == Nak::access) counts = sum_of(Count::refused_access);
    if (nak == Nak::invalid_request) counts = sum_of(Count::refused_invalid);
  }
  if (!is_send && event.effect != receive_completion) return counts;
  return counts | sum_of(count_of_error(is_send, syndrome_of(event.reason)));
}

Symptom symptom_of(Time time, const Qp& qp, const ReasonEvent& event, const PostLog::Post* post) {
  const auto wr_id = post != nullptr ? std::optional(post->wr_id) : std::nullopt;
  Symptom symptom{.host = &qp.host,
                  .object = &qp,
                  .place = post != nullptr ? post->place : qp.place,
                  .is_send = event.effect == ReasonEvent::Effect::send_completion,
                  .cause = event.reason.cause,
                  .why = qp.host.names.sentence(qp.host.node, event, wr_id)};
  if (event.effect == ReasonEvent::Effect::refusal) {
    symptom.what = fmt::format("{} sent a NAK at {}", qp.title(), microseconds(time));
    return symptom;
  }
  symptom.syndrome = syndrome_of(event.reason);
  symptom.what =
      fmt::format("{} of {}{} failed with {} at {}", symptom.is_send ? "a request" : "a receive",
                  qp.title(), wr_id ? fmt::format(", wr_id {},", *wr_id) : "",
                  names::kErrorStatuses.name_of(raw(symptom.syndrome)), microseconds(time));
  return symptom;
}

}  // namespace

FailureLog::FailureLog(EventStream& events, Objects& objects, const Names& names)
    : objects_(objects), names_(names) {
  events.subscribe(*this, kEventKinds<QpStateEvent, EqeEvent>);
}

EpisodePtr FailureLog::begin() {
  if (episodes_.size() >= next_tidy_) {
    std::erase_if(episodes_, [](const EpisodePtr& each) { return each->accounted_for; });
    drops_.forget_accounted();
    next_tidy_ = 2 * episodes_.size() + 1;
  }
  return episodes_.emplace_back(std::make_shared<Episode>());
}

void FailureLog::count(const Host& host, const Qp* qp, CountSet counts, Symptom* symptom) {
  ErrorCounts& on_host = hosts_[host.node].counted;
  ErrorCounts& on_qp = qps_[qp].counted;
  if (symptom != nullptr) {
    symptom->counts = counts;
    symptom->before_on_host = on_host;
    symptom->before_on_qp = on_qp;
  }
  on_host.add(counts);
  on_qp.add(counts);
}

EpisodePtr FailureLog::note(Time time, NodeId node, const ReasonEvent& event) {
  using enum ReasonEvent::Effect;
  const Cause cause = event.reason.cause;
  if (cause == Cause::completion_lost || cause == Cause::cq_overrun ||
      cause == Cause::cq_unwritable) {
    return note_cq(time, node, event);
  }
  if (cause == Cause::pause_storm || cause == Cause::fabric_deadlock)
    return note_stall(time, event);
  if (event.effect == warning) return nullptr;
  const bool is_drop = event.effect == drop || cause == Cause::no_receive;
  const CountSet counts = counts_of(event);
  if (is_drop) drops_.note(time, node, event);
  if (is_drop && counts == 0) return nullptr;
  Qp* qp = objects_.qp_numbered(node, event.qpn);
  if (qp == nullptr) return nullptr;
  if (!is_drop && cause != Cause::flushed) return note_request(time, *qp, event);
  count(qp->host, qp, counts);
  const QpFailures& failures = qps_[qp];
  return !is_drop && failures.failed ? failures.last : nullptr;
}

EpisodePtr FailureLog::note_request(Time time, Qp& qp, const ReasonEvent& event) {
  const PostLog::Post* post = post_of(qp, event);
  EpisodePtr episode = event.effect == ReasonEvent::Effect::send_completion
                           ? episode_of_send(time, qp, event.reason, post)
                           : episode_of_refusal(qp, event.reason);
  Symptom symptom = symptom_of(time, qp, event, post);
  count(qp.host, &qp, counts_of(event), &symptom);
  add_symptom(*episode, std::move(symptom));
  QpFailures& failures = qps_[&qp];
  failures.last = episode;
  // A DC target outlasts the connections that fail.
  failures.failed = qp.spec.type != kQptDct;
  return episode;
}

EpisodePtr FailureLog::episode_of_send(Time time, const Qp& qp, const Reason& reason,
                                       const PostLog::Post* post) {
  const Qpn peer_number{static_cast<uint32_t>(reason.operands[0])};
  const Qp* named = post != nullptr ? post->to : qp.peer;
  // With `dest_qp_num` it is another QP of that host, or none.
  const Qp* peer = named != nullptr ? objects_.qp_numbered(named->host.node, peer_number) : nullptr;
  switch (reason.cause) {
    case Cause::peer_invalid_request:
    case Cause::peer_access_error:
    case Cause::peer_operation_error: {
      std::deque<EpisodePtr>& refusals = qps_[peer].unanswered;
      if (refusals.empty()) return begin();
      EpisodePtr refusal = std::move(refusals.front());
      refusals.pop_front();
      return refusal;
    }
    case Cause::retries_exceeded:
    case Cause::rnr_retries_exceeded: {
      const Time posted = post != nullptr ? post->time : 0;
      return episode_of_timeout({.sender = &qp,
                                 .peer_host = named != nullptr ? &named->host : nullptr,
                                 .peer = peer_number,
                                 .psn = Psn{static_cast<uint32_t>(reason.operands[1])},
                                 .rnr = reason.cause == Cause::rnr_retries_exceeded,
                                 .posted = posted,
                                 .last_attempt = std::max<Time>(posted, reason.operands[3]),
                                 .failed = time},
                                peer);
    }
    default: return begin();
  }
}

EpisodePtr FailureLog::episode_of_timeout(const Timeout& timeout, const Qp* peer) {
  EpisodePtr episode = begin();
  if (!timeout.rnr) {
    if (const QpFailures& failures = qps_[peer]; failures.failed)
      let_follow(episode, failures.last);
    if (timeout.peer_host != nullptr) {
      const EpisodePtr& fatal = hosts_[timeout.peer_host->node].fatal;
      let_follow(episode, fatal);
      episode->dead_peer = fatal;
    }
  }
  for (const DropLog::Loss& loss : drops_.note(timeout, episode)) {
    if (loss.cause != Cause::link_down) continue;
    const std::deque<Outage>& outages = hosts_[loss.node].outages;
    const auto outage = std::ranges::lower_bound(outages, loss.time, {}, &Outage::end);
    if (outage != outages.end()) let_follow(episode, outage->episode);
  }
  return episode;
}

EpisodePtr FailureLog::episode_of_refusal(const Qp& qp, const Reason& reason) {
  EpisodePtr episode = begin();
  if (reason.cause == Cause::dc_message_aborted) {
    for (const Qp& dci : objects_.qps) {
      if (dci.spec.type == kQptDci && raw(dci.number) == reason.operands[0]) {
        let_follow(episode, qps_[&dci].last);
      }
    }
    return episode;
  }
  std::deque<EpisodePtr>& unanswered = qps_[&qp].unanswered;
  if (qp.spec.type != kQptDct) unanswered.clear();
  remember(unanswered, episode);
  return episode;
}

EpisodePtr FailureLog::note_stall(Time time, const ReasonEvent& event) {
  const auto first = FabricPort::of_code(static_cast<uint32_t>(event.reason.operands[1]));
  const bool names_host =
      first.tier == FabricPort::Tier::host && first.index < objects_.hosts.size();
  const Host& host = objects_.hosts.at(names_host ? first.index : 0);
  EpisodePtr episode = begin();
  add_symptom(*episode, {.host = &host,
                         .cause = event.reason.cause,
                         .what = fmt::format("the fabric stood still at {}", microseconds(time)),
                         .why = names_.sentence(kFabricNode, event)});
  return episode;
}

EpisodePtr FailureLog::note_cq(Time time, NodeId node, const ReasonEvent& event) {
  const bool is_warning = event.reason.cause == Cause::completion_lost;
  const Cqn number{static_cast<uint32_t>(event.reason.operands[is_warning ? 1 : 0])};
  const Cq* cq = objects_.cq_numbered(node, number);
  if (cq == nullptr) return nullptr;
  // A CQ fails once in its life, and the queue checks warn just before that.
  EpisodePtr& episode = cqs_[cq];
  if (!episode) episode = begin();
  if (is_warning) return episode;
  const bool overrun = event.reason.cause == Cause::cq_overrun;
  Symptom symptom{.host = &cq->host,
                  .object = cq,
                  .place = cq->place,
                  .cause = event.reason.cause,
                  .what = fmt::format("{} {} at {}", cq->title(),
                                      overrun ? "had an overrun" : "failed", microseconds(time)),
                  .why = names_.sentence(node, event)};
  if (overrun) count(cq->host, nullptr, sum_of(Count::cq_overrun), &symptom);
  add_symptom(*episode, std::move(symptom));
  return episode;
}

void FailureLog::on_event(const Event& event) {
  if (const auto* change = std::get_if<QpStateEvent>(&event.data)) {
    note_state(event.node, *change);
  } else if (const Eqe& eqe = std::get<EqeEvent>(event.data).eqe;
             eqe.type != EventType::completion) {
    note_event(event.time, event.node, eqe);
  }
}

void FailureLog::note_state(NodeId node, const QpStateEvent& change) {
  if (episodes_.empty() || change.to == QpState::sq_error) return;
  const Qp* qp = objects_.qp_numbered(node, change.qpn);
  if (qp == nullptr) return;
  QpFailures& failures = qps_[qp];
  if (change.to != QpState::error) failures.failed = false;
  if (change.to != QpState::error || failures.failed) return;
  for (const Cq* cq : {qp->send_cq, qp->recv_cq}) {
    if (const auto broken = cqs_.find(cq); broken != cqs_.end()) {
      failures.last = broken->second;
      failures.failed = true;
    }
  }
}

void FailureLog::note_event(Time time, NodeId node, const Eqe& eqe) {
  HostFailures& host = hosts_[node];
  std::string text(name(eqe.type));
  EpisodePtr episode;
  const auto raised = [&](const Object* object, Place place) {
    const Host& owner = objects_.hosts.at(node);
    add_symptom(*episode, {.host = &owner,
                           .object = object,
                           .place = place,
                           .what = fmt::format("host {} got the event {} at {}", owner.name, text,
                                               microseconds(time))});
  };
  switch (eqe.type) {
    case EventType::qp_fatal:
    case EventType::invalid_request:
    case EventType::access_error: {
      const Qp* qp = objects_.qp_numbered(node, Qpn{eqe.number});
      if (qp == nullptr) return;
      text += " of " + qp->title();
      episode = qps_[qp].last ? qps_[qp].last : begin();
      raised(qp, qp->place);
      break;
    }
    case EventType::cq_error: {
      const auto broken = cqs_.find(objects_.cq_numbered(node, Cqn{eqe.number}));
      if (broken == cqs_.end()) return;
      text += " of " + broken->first->title();
      episode = broken->second;
      break;
    }
    case EventType::device_fatal:
      episode = host.fatal = begin();
      raised(nullptr, host.fatal_injected);
      break;
    case EventType::port_change:
      text = "port_err";
      if (eqe.detail == Eqe::kPortDown) {
        episode = begin();
        remember(host.outages, {episode});
      } else if (!host.outages.empty()) {
        host.outages.back().end = time;
      }
      break;
    default: return;
  }
  if (episode) remember(host.unread_events, {std::move(text), std::move(episode)});
}

void FailureLog::expect_failed(const Qp* qp) {
  if (const QpFailures& failures = qps_[qp]; failures.failed) failures.last->expect();
}

void FailureLog::expect_event(NodeId node, std::string_view event) {
  auto& unread = hosts_[node].unread_events;
  const auto found = std::ranges::find(unread, event, [](const auto& each) { return each.first; });
  if (found == unread.end()) return;
  found->second->expect();
  // Those before it were of objects that have been destroyed since.
  unread.erase(unread.begin(), found + 1);
}

void FailureLog::expect_flush(const Qp* qp, const EpisodePtr& cause) {
  if (cause && qps_[qp].failed) cause->expect();
}

void FailureLog::expect_counted(const Host& host, const Qp* qp, CountSet counts, uint64_t least,
                                uint64_t value) {
  const uint64_t total = (qp != nullptr ? qps_[qp].counted : hosts_[host.node].counted).sum(counts);
  const auto is_counted = [&](const Symptom& each) {
    if (each.host != &host || (qp != nullptr && each.object != qp) || (each.counts & counts) == 0)
      return false;
    // Reckoned back from the present, since a QP that is made again counts from 0.
    const uint64_t since =
        total - (qp != nullptr ? each.before_on_qp : each.before_on_host).sum(counts);
    return since <= value && value - since < least;
  };
  for (const EpisodePtr& episode : episodes_) {
    if (std::ranges::any_of(episode->symptoms, is_counted)) episode->expect();
  }
}

void FailureLog::expect_dead(const Host& host) {
  if (const EpisodePtr& fatal = hosts_[host.node].fatal) fatal->expect();
}

std::vector<EpisodePtr> FailureLog::unaccounted() const {
  std::vector<EpisodePtr> left;
  std::ranges::copy_if(episodes_, std::back_inserter(left), [](const EpisodePtr& each) {
    return !each->accounted_for && !each->symptoms.empty();
  });
  return left;
}

}  // namespace hcasim::runner
