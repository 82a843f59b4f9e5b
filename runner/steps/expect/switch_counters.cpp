#include <fmt/core.h>

#include "runner/scenario/match.hpp"
#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

struct SwitchCounter {
  std::string_view name;
  uint64_t SwitchCounts::* member;
  std::string_view help;
};

// clang-format off
constexpr auto kSwitchCounters = std::to_array<SwitchCounter>({
    {"tx_packets", &SwitchCounts::tx_packets, "Packets sent, without pause frames and credits"},
    {"tx_bytes", &SwitchCounts::tx_bytes, "All that they took of the wire"},
    {"ecn_marked", &SwitchCounts::ecn_marked, "Packets marked"},
    {"rx_discards", &SwitchCounts::rx_discards, "Packets that came and found no room"},
    {"tx_pause", &SwitchCounts::tx_pause, "Pause frames sent"},
    {"rx_pause", &SwitchCounts::rx_pause, "Pause frames received"},
    {"tx_wait_ns", &SwitchCounts::tx_wait_ns, "For how long the far end has stopped a lane"},
    {"queue_bytes", &SwitchCounts::queue_bytes, "What waits to be sent"},
    {"max_queue_bytes", &SwitchCounts::max_queue_bytes, "The most that ever waited in one lane of one port"},
});
// clang-format on

struct ExpectSwitchCounters : Step {
  std::string of;
  Matches counters;

  void review(Review& review) const override {
    if (counters.all.empty()) {
      review.pointless(place,
                       "switch_counters: none is compared; add one, such as 'rx_discards: 0'");
    }
  }

  Action prepare(Run& run) const override {
    return [this, &run] { check(chosen_ports(run)); };
  }

  std::vector<SwitchCounts> chosen_ports(Run& run) const {
    std::vector<SwitchCounts> ports = run.testbed.switch_counters();
    if (ports.empty()) refuse(place, "switch_counters: the fabric has no switch");
    const std::string range = name(ports.front().port) + " to " + name(ports.back().port);
    std::erase_if(ports, [this](const SwitchCounts& each) {
      return !of.empty() && of != name(each.port) && of != each.port.owner();
    });
    if (ports.empty()) {
      refuse(place, fmt::format("switch_counters: there is no '{}'; the ports are {}", of, range));
    }
    return ports;
  }

  void check(const std::vector<SwitchCounts>& ports) const {
    for (const Match& match : counters.all) {
      const auto member =
          std::ranges::find(kSwitchCounters, match.key->name, &SwitchCounter::name)->member;
      uint64_t value = 0;
      for (const SwitchCounts& port : ports) {
        value = member == &SwitchCounts::max_queue_bytes ? std::max(value, port.*member)
                                                         : value + port.*member;
      }
      if (match.holds(value)) continue;
      throw Failure(match.place,
                    fmt::format("{} of {}: expected {}, got {}", match.key->name,
                                of.empty() ? "the switches" : of, match.show(), value));
    }
  }
};

const Table& switch_counter_keys() {
  using S = ExpectSwitchCounters;
  static const Table table = [] {
    Keys<S> keys("switch_counters", "Expects values of switches' counters, summed over ports.");
    keys.key("of", &S::of, type::text(),
             "A switch such as `leaf0`, or a port such as `leaf0:1`; by default all");
    for (const SwitchCounter& counter : kSwitchCounters)
      keys.key(counter.name, &S::counters, type::integer(), counter.help);
    return Table(keys);
  }();
  return table;
}

}  // namespace

void add_switch_counter_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<ExpectSwitchCounters>(switch_counter_keys));
}

}  // namespace hcasim::runner
