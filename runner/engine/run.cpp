#include "runner/engine/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runner/config/scalars.hpp"
#include "runner/config/verbs_names.hpp"
#include "runner/engine/completion_text.hpp"
#include "runner/engine/diagnosis.hpp"

namespace hcasim::runner {

Run::Run(const Scenario& run_scenario, TestbedSpec spec, EventStream& run_events, Names& run_names,
         const RunHooks& run_hooks, RunResult& run_result)
    : scenario(run_scenario),
      events(run_events),
      names(run_names),
      hooks(run_hooks),
      result(run_result),
      injector_(events, scenario.seed),
      testbed(meet_needs(std::move(spec)), events),
      objects(scenario, testbed, names),
      transcript(hooks, names),
      journal(events, testbed, objects, names, transcript),
      scheduler_(testbed.scheduler()),
      profile_(testbed.spec().profile) {
  if (!transcript) return;
  injector_.announce = [this](NodeId host, const std::string& sentence) {
    transcript.line(now(), host, "fault", sentence);
  };
}

TestbedSpec Run::meet_needs(TestbedSpec spec) {
  Needs needs{.cable_faults = std::ranges::any_of(scenario.faults, &FaultSpec::hits_packets)};
  declare(scenario.steps, needs);
  if (needs.cable_faults) injector_.tap_cables(spec);
  if (needs.no_blueflame) setenv("MLX5_SHUT_UP_BF", "1", 1);
  return spec;
}

void Run::narrate(const Object& queue, const PostEvent& post, std::string_view flags) const {
  note(queue, post.is_send ? "post_send" : "post_recv",
       fmt::format("wr_id {}, {}, {}{}", post.wr_id, post.opcode, count_of(post.length, "byte"),
                   flags));
}

bool Run::poll(Cq& cq, Polled& polled, Place step) {
  const WorkCompletion& wc = polled.wc;
  const int taken = cq.poll(polled.wc);
  if (taken == 0) return false;
  if (taken < 0) {
    throw Failure(step,
                  fmt::format("polling {} failed: the provider returned {}", cq.title(), taken));
  }
  const Qpn qpn{wc.qp_num};
  const bool succeeded = wc.status == IBV_WC_SUCCESS;
  ++result.completions;
  if (hooks.progress != nullptr) hooks.progress->time.store(now(), std::memory_order_relaxed);
  polled.cqe = journal.take_cqe(cq, qpn);
  polled.reason = succeeded ? std::nullopt : journal.take_reason(cq, qpn);
  if (events.wants<PollEvent>()) {
    events.emit(now(), cq.host.node,
                PollEvent{cq.number, qpn, wc.wr_id, names::kWcStatuses.name_of(wc.status),
                          succeeded ? names::kWcOpcodes.name_of(wc.opcode) : "", wc.byte_len});
  }
  if (transcript) narrate_completion(*this, cq, polled);
  return true;
}

void Run::inject(const FaultSpec& fault) {
  FaultInjector::Target target;
  if (fault.host) target.host = objects.hosts[fault.host].node;
  if (fault.qp) {
    const Qp& qp = objects.qps[fault.qp];
    qp.require(fault.place);
    target = {qp.host.node, qp.number};
  }
  if (fault.kind == FaultSpec::Kind::fatal && target.host) {
    journal.failures.note_fatal_fault(*target.host, fault.place);
  }
  injector_.inject(fault, target, testbed);
}

void Run::account_for_faults() {
  injector_.account(result);
  if (!transcript) return;
  for (const FaultCount& count : result.faults)
    transcript.line(now(), kFabricNode, "fault", describe(count));
}

void Run::note(const Object& object, std::string_view what, std::string_view detail) const {
  if (!transcript) return;
  transcript.line(now(), object.host.node, what,
                  fmt::format("{}{}{}", object.title(), detail.empty() ? "" : ": ", detail));
}

void Run::expect_errno(Place step, const Object& object, std::string_view verb, int expected,
                       int actual, std::string_view why) {
  const auto show = [](int error) {
    return error == 0 ? "success" : type::choice(names::kErrnos).show_number(error);
  };
  if (transcript && actual != 0) {
    note(object, "errno", fmt::format("{} gave {}", verb, show(actual)));
    transcript.echo_output();
  }
  if (actual == EIO) journal.failures.expect_dead(object.host);
  if (actual == expected) return;
  throw Failure(step,
                fmt::format("errno of {} on {}: expected {}, got {}{}{}", verb, object.title(),
                            show(expected), show(actual), why.empty() ? "" : "\nwhy: ", why));
}

void Run::fail_waiting(Place step, std::string_view awaited, std::optional<Time> within) {
  const std::string when = within && scheduler_.next() != kNever
                               ? "within " + show_duration(*within)
                               : "before the adapters fell idle at " + microseconds(now());
  throw Failure(step, fmt::format("{} did not come {}{}{}", awaited, when, pending_work(*this),
                                  other_errors(*this)));
}

void declare(const Steps& steps, Needs& needs) {
  for (const StepPtr& step : steps) step->declare(needs);
}

bool acts_on(const Steps& steps, const Family& family) {
  return std::ranges::any_of(steps, [&](const StepPtr& step) { return step->acts_on(family); });
}

Action prepare(const Steps& steps, Run& run) {
  std::vector<Action> actions;
  actions.reserve(steps.size());
  for (const StepPtr& step : steps) actions.push_back(step->prepare(run));
  return [actions = std::move(actions)] {
    for (const Action& action : actions) action();
  };
}

}  // namespace hcasim::runner
