#pragma once

#include <list>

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

  /// Packet faults need this: a tap in every cable, nearest the fabric.
  void tap_cables(TestbedSpec& spec);
  /// Starts the fault now, or `spec.after` from now. The spec must outlive the testbed.
  void inject(const FaultSpec& spec, Target target, Testbed& testbed);
  /// `adapter` is that of the target's host, if it has one.
  void inject(const FaultSpec& spec, Target target, Scheduler& scheduler, AdapterControls* adapter);
  /// Call this just before the testbed is destroyed. After `tap_cables`, the testbed does so too.
  void detach();

 private:
  struct Alarm {
    Alarm(Scheduler& scheduler, std::function<void()> what)
        : action(std::move(what)), timer(scheduler, Callback<>::to<&Alarm::ring>(this)) {}
    void ring() { action(); }

    std::function<void()> action;
    Timer timer;
  };

  /// Forgets the faults that are over, and refuses the `next` if there is no room for it.
  void tidy(Place next, Time now);
  void after(Time delay, Scheduler& scheduler, std::function<void()> action);

  PacketFaults packets_;
  std::list<FaultyCable> cables_;
  std::list<Alarm> alarms_;
  size_t held_ = 0;
  size_t next_tidy_ = 0;
};

}  // namespace hcasim::runner
