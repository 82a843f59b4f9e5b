#pragma once

#include <list>
#include <unordered_map>

#include "runner/faults/faulty_cable.hpp"

namespace hcasim::runner {

/// Makes faults happen in a testbed. It knows nothing of scenarios.
class FaultInjector {
 public:
  /// Faults that are in force, or wait for their time.
  static constexpr size_t kMostAtOnce = 100'000;

  /// What the fault's `host` and `qp` name.
  struct Target {
    std::optional<NodeId> host;
    std::optional<Qpn> qp;
  };

  FaultInjector(EventStream& events, uint64_t seed) : packets_(events, seed) {}

  /// Packet faults need this: a tap in every cable, on both sides of any other taps.
  void tap_cables(TestbedSpec& spec);
  /// Starts the fault now, or `spec.after` from now. The spec must outlive the testbed.
  void inject(const FaultSpec& spec, Target target, Testbed& testbed);
  /// `adapter` is that of the target's host, if it has one.
  void inject(const FaultSpec& spec, Target target, Scheduler& scheduler, AdapterControls* adapter);
  /// Nothing is left to notice a fault that has not started by now, so none will. `about_end`
  /// says what the time is, as in "when the last step ended".
  void call_off_the_rest(Time now, std::string about_end);
  /// Gives the result the counts, and fails it if it would pass though a fault never fired.
  void account(RunResult& result);
  /// Call this before the testbed's objects are destroyed. Their commands let the adapters run, so
  /// the cables stay until the hardware ends.
  void detach();

  /// If set, it is told whenever a fault strikes an adapter.
  std::function<void(NodeId host, const std::string& sentence)> announce;

 private:
  struct Alarm {
    Alarm(Scheduler& scheduler, std::function<void()> what)
        : action(std::move(what)),
          timer(scheduler, Callback<>::to<&Alarm::ring>(this), Timer::Kind::timeout) {}
    void ring() { action(); }

    std::function<void()> action;
    Timer timer;
    /// Otherwise it ends one.
    bool starts_fault = true;
  };

  struct HostState {
    bool failed = false;
    /// How often the link went down. A fault's `for` ends only its own outage.
    uint64_t outages = 0;
  };

  /// Forgets the faults that are over, and refuses the `next` if there is no room for it.
  void tidy(Place next, Time now);
  FaultTally& tally_of(const FaultSpec& spec);
  void strike(FaultTally& tally, Target target, Scheduler& scheduler, AdapterControls& adapter);
  /// `what` is the effect of a hit.
  void note(FaultTally& tally, NodeId host, FaultOutcome outcome, std::string_view what) const;
  void after(Time delay, Scheduler& scheduler, bool starts_fault, std::function<void()> action);

  /// In the order of their first injection.
  std::list<FaultTally> tallies_;
  std::unordered_map<const FaultSpec*, FaultTally*> tally_by_spec_;
  std::unordered_map<NodeId, HostState> hosts_;
  PacketFaults packets_;
  std::list<FaultyCable> cables_;
  std::list<Alarm> alarms_;
  size_t held_ = 0;
  size_t next_tidy_ = 0;
  Time end_ = kNever;
  std::string about_end_;
  bool blocks_hide_packets_ = false;
};

}  // namespace hcasim::runner
