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

struct ExpectIncident : Step {
  ReasonExpectation reason;
  Ref qp;
  Ref host;
  uint64_t count = 1;
  std::optional<Time> within;

  Action prepare(Run& run) const override {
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
        reason.text.empty() ? "" : run.names.sentence(incident.node, incident.event));
  }
};

struct ExpectOutput : Step {
  std::string text;

  Action prepare(Run& run) const override {
    return [this, &run] {
      const std::string output = run.hooks.output ? run.hooks.output(0) : "";
      if (output.find(text) != std::string::npos) return;
      throw Failure(place, fmt::format("output: expected '{}', got {}", text,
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
    .required("text", &ExpectOutput::text, text(), "A part of it");
  return table;
}

}  // namespace

const Table& reason_keys() {
  using S = ReasonExpectation;
  static const Table table = Keys<S>("reason keys", "Why something failed or was dropped.")
    .shorthand("cause")
    .key("cause", &S::cause, choice(causes()), "Its name")
    .key("text", &S::text, text(), "A part of its sentence, as `-v` shows it");
  return table;
}
// clang-format on

bool ReasonExpectation::holds(Cause actual, std::string_view sentence) const {
  return cause.value_or(actual) == actual && sentence.find(text) != std::string_view::npos;
}

std::string ReasonExpectation::show() const {
  const std::string_view name = cause ? info(*cause).name : "any cause";
  return text.empty() ? std::string(name) : fmt::format("{} with '{}'", name, text);
}

void add_reason_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<ExpectIncident>(incident_keys));
  kinds.push_back(step_kind<ExpectOutput>(output_keys));
}

}  // namespace hcasim::runner
