#include "runner/steps/kinds.hpp"

namespace hcasim::runner {

const Table& step_keys() {
  static const Table table = [] {
    Table steps{.name = "step", .help = "Each step is a map with one key.", .one_key = true};
    add_send_steps(steps.keys);
    add_receive_steps(steps.keys);
    add_poll_steps(steps.keys);
    add_memory_steps(steps.keys);
    add_ring_steps(steps.keys);
    add_event_steps(steps.keys);
    add_reason_steps(steps.keys);
    add_counter_steps(steps.keys);
    add_switch_counter_steps(steps.keys);
    add_leftover_steps(steps.keys);
    add_control_steps(steps.keys);
    add_lifetime_steps(steps.keys);
    add_qp_steps(steps.keys);
    add_queue_steps(steps.keys);
    add_raw_steps(steps.keys);
    add_traffic_steps(steps.keys);
    add_flow_steps(steps.keys);
    add_random_steps(steps.keys);
    return steps;
  }();
  return table;
}

}  // namespace hcasim::runner
