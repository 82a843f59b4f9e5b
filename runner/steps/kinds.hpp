#pragma once

#include "runner/config/verbs_names.hpp"
#include "runner/engine/run.hpp"
#include "runner/scenario/review.hpp"

// A kind of step is a struct that derives from Step, and a table of its keys. Each file in this
// folder adds a few kinds through one function, which is declared here and called in kinds.cpp.
namespace hcasim::runner {

using StepKinds = std::vector<Key>;

/// The step S, under the name of its table.
template <class S>
Key step_kind(TableRef table) {
  return {.name = table().name,
          .type = type::record(table),
          .help = table().help,
          .read = [](const Key& key, const Node& node, Reading& reading, void* out) {
            auto step = std::make_shared<S>();
            Codec<S>::read(key, node, reading, *step);
            step->place = node.key_place;
            *static_cast<StepPtr*>(out) = std::move(step);
          }};
}

/// A step that calls a verb, which may be meant to fail.
struct VerbStep : Step {
  int error = 0;
};

/// Starts the table of a struct that derives from VerbStep.
template <class S>
Keys<S> keys_of_verb(std::string_view name, std::string_view help) {
  Keys<S> keys(name, help);
  keys.key("errno", &S::error, type::choice(names::kErrnos), "What the call must fail with");
  return keys;
}

inline constexpr std::string_view kWithinHelp =
    "Wait at most this long; by default until the adapters are idle";

void add_send_steps(StepKinds& kinds);
void add_receive_steps(StepKinds& kinds);
void add_poll_steps(StepKinds& kinds);
void add_memory_steps(StepKinds& kinds);
void add_ring_steps(StepKinds& kinds);
void add_event_steps(StepKinds& kinds);
void add_reason_steps(StepKinds& kinds);
void add_counter_steps(StepKinds& kinds);
void add_switch_counter_steps(StepKinds& kinds);
void add_leftover_steps(StepKinds& kinds);
void add_control_steps(StepKinds& kinds);
void add_lifetime_steps(StepKinds& kinds);
void add_qp_steps(StepKinds& kinds);
void add_queue_steps(StepKinds& kinds);
void add_raw_steps(StepKinds& kinds);
void add_random_steps(StepKinds& kinds);
void add_traffic_steps(StepKinds& kinds);
void add_flow_steps(StepKinds& kinds);

}  // namespace hcasim::runner
