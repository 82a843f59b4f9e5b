#include "runner/steps/expect/reason.hpp"

#include <fmt/core.h>

#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

const Choices& causes() {
  static const Choices choices = [] {
    Choices all{"cause"};
    for (uint8_t cause = 0; cause < raw(Cause::count); ++cause) {
      all.all.emplace_back(info(Cause{cause}).name, cause);
    }
    return all;
  }();
  return choices;
}

/// Neither a drop nor a refusal ever has this cause.
bool only_fails_completions(Cause cause) {
  const CauseInfo& row = info(cause);
  return (row.syndrome != Syndrome::none && row.nak == Nak::none) || cause == Cause::injected ||
         cause == Cause::receive_too_small ||
         (cause >= Cause::scatter_unknown_key && cause <= Cause::scatter_bus_fault);
}

bool is_of_no_qp(Cause cause) {
  return cause == Cause::cq_overrun || cause == Cause::cq_unwritable || cause == Cause::bad_fcs ||
         cause == Cause::no_flow_rule || cause == Cause::dropped_by_rule ||
         cause == Cause::no_multicast_member || cause == Cause::malformed_roce_frame;
}

bool is_of_queue_checks(Cause cause) {
  return cause >= Cause::doorbell_ahead_of_record && cause <= Cause::completion_lost;
}

bool is_stall(Cause cause) {
  return cause == Cause::pause_storm || cause == Cause::fabric_deadlock;
}

struct ExpectIncident : Step {
  ReasonExpectation reason;
  Ref qp;
  Ref host;
  uint64_t count = 1;
  std::optional<Time> within;

  void review(Review& review) const override {
    if (qp && host && review.qp(qp).host.name != host.name) {
      refuse(host.place,
             fmt::format("host: QP {} is on another; give only 'qp' or 'host'", qp.name));
    }
    if (!reason.cause) return;
    const auto rule_out = [&](bool never, std::string_view why) {
      if (never) refuse(place, fmt::format("reason: {} {}", info(*reason.cause).name, why));
    };
    rule_out(
        only_fails_completions(*reason.cause),
        "is never a drop or a refusal; expect it as the 'reason' of a completion, in a 'poll'");
    rule_out(qp && is_of_no_qp(*reason.cause), "is of no QP; give 'host' instead of 'qp'");
    rule_out(host && (reason.cause == Cause::no_route || reason.cause == Cause::injected_drop),
             "happens in the fabric; delete 'host'");
    rule_out((qp || host) && is_stall(*reason.cause),
             "names ports; give 'text' instead of 'qp' or 'host'");
  }

  Action prepare(Run& run) const override {
    if (reason.cause && is_stall(*reason.cause) && !run.profile().link.has_lanes()) {
      refuse(place, fmt::format("reason: only links with priorities report {}; add "
                                "'profile: {{link: {{priorities: true}}}}'",
                                info(*reason.cause).name));
    }
    if (reason.cause && is_of_queue_checks(*reason.cause) && !run.profile().queue_checks) {
      refuse(place,
             fmt::format(
                 "reason: only the queue checks find {}; add 'profile: {{queue_checks: true}}'",
                 info(*reason.cause).name));
    }
    return [this, &run] {
      uint64_t found = 0;
      run.journal.stop_at = [this, &run](const Incident& each) { return matches(run, each); };
      run.wait_for([&] { return claim(run, found); }, within);
      run.journal.stop_at = nullptr;
      if (found < count) {
        run.fail_waiting(
            place, fmt::format("reason {} of {} ({})", found + 1, count, reason.show()), within);
      }
    };
  }

  /// Takes the incidents that match out of the journal, and tells whether that is enough.
  bool claim(Run& run, uint64_t& found) const {
    auto& incidents = run.journal.incidents;
    for (auto incident = incidents.begin(); incident != incidents.end();) {
      if (count != 0 && found == count) break;
      if (!matches(run, *incident)) {
        ++incident;
      } else if (count == 0) {
        throw Failure(
            place, fmt::format("reason: expected none, got at {}: {}", microseconds(incident->time),
                               run.names.sentence(incident->node, incident->event)));
      } else {
        run.journal.claim(*incident);
        incident = incidents.erase(incident);
        ++found;
      }
    }
    return count != 0 && found == count;
  }

  bool matches(Run& run, const Incident& incident) const {
    if (host && run.objects.hosts[host].node != incident.node) return false;
    if (const Qp* named = run.objects.qps.find(qp)) {
      const bool there = incident.node == named->host.node || incident.node == kFabricNode;
      if (!there || run.objects.qp_numbered(named->host.node, incident.event.qpn) != named)
        return false;
    }
    return reason.holds(
        incident.event.reason.cause,
        reason.excerpt.text.empty() ? "" : run.names.sentence(incident.node, incident.event));
  }
};

struct ExpectOutput : Step {
  Excerpt excerpt;

  Action prepare(Run& run) const override {
    return [this, &run] {
      const std::string output = run.hooks.output ? run.hooks.output(0) : "";
      if (excerpt.is_in(output)) return;
      throw Failure(place, fmt::format("output: expected '{}', got {}", excerpt.text,
                                       output.empty() ? "nothing" : "other text"));
    };
  }
};

using namespace type;

// clang-format off
const Table& incident_keys() {
  using S = ExpectIncident;
  static const Table table = Keys<S>("reason", "Waits for something that gives no completion: a silent drop, or a request that a responder refuses. Each is claimed once.")
    .include(&S::reason, reason_keys)
    .shorthand("cause")
    .key("qp", &S::qp, name_of("QP"), "The QP that the packet was for")
    .key("host", &S::host, name_of("host"), "Where it happened")
    .key("count", &S::count, integer(0, Journal::kMostIncidents), "How many to wait for; 0 expects none")
    .key("within", &S::within, duration(), kWithinHelp);
  return table;
}

const Table& output_keys() {
  static const Table table = Keys<ExpectOutput>("output", "Expects text among what the providers have printed so far, on stdout or stderr.")
    .shorthand("text")
    .required("text", &ExpectOutput::excerpt, text(), "A part of it");
  return table;
}

}  // namespace

const Table& reason_keys() {
  using S = ReasonExpectation;
  static const Table table = Keys<S>("reason keys", "Why something failed or was dropped.")
    .shorthand("cause")
    .key("cause", &S::cause, choice(causes()), "Its name")
    .key("text", &S::excerpt, text(), "A part of its sentence, as `-v` shows it");
  return table;
}
// clang-format on

void Codec<Excerpt>::read(const Key& key, const Node& node, Reading& reading, Excerpt& out) {
  out.text = node.scalar("text");
  if (out.text.find_first_not_of(" \t\n") != std::string::npos) return;
  reading.pointless(
      node.key_place,
      fmt::format("{}: it is empty, so any text holds it; give the words to look for", key.name));
}

bool ReasonExpectation::holds(Cause actual, std::string_view sentence) const {
  return cause.value_or(actual) == actual && excerpt.is_in(sentence);
}

std::string ReasonExpectation::show() const {
  const std::string_view name = cause ? info(*cause).name : "any cause";
  return excerpt.text.empty() ? std::string(name) : fmt::format("{} with '{}'", name, excerpt.text);
}

void add_reason_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<ExpectIncident>(incident_keys));
  kinds.push_back(step_kind<ExpectOutput>(output_keys));
}

}  // namespace hcasim::runner
