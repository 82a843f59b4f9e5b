#pragma once

#include <systemc>

#include "model/sim/scheduler.hpp"

namespace hcasim {

/// Ties a Scheduler to the SystemC kernel. Make one, and give it to every module of the model.
///
/// By default the kernel drives: one method fires the scheduler's timers, and runs ahead of
/// sc_time_stamp() by at most the TLM global quantum. With the default quantum of zero, every event
/// happens at its exact SystemC time.
class KernelClock : public sc_core::sc_module {
 public:
  explicit KernelClock(const sc_core::sc_module_name& name);

  Scheduler& scheduler() { return scheduler_; }

  /// For programs that call the scheduler from sc_main: it then drives, and calls sc_start to bring
  /// the kernel along once every `quantum`. Ends the elaboration.
  void let_scheduler_drive(Time quantum);

  /// The annotation for a transaction that the model starts now.
  sc_core::sc_time local_offset() const;

  /// Lives while a socket of the model serves a transaction.
  class Visit {
   public:
    explicit Visit(KernelClock& clock) : clock_(clock), from_kernel_(clock.kernel_has_control_) {
      if (from_kernel_) clock_.enter(0);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
      if (from_kernel_) clock_.leave();
    }

   private:
    KernelClock& clock_;
    bool from_kernel_;
  };

 private:
  SC_HAS_PROCESS(KernelClock);

  void dispatch();
  void enter(Time run_ahead);
  void leave();
  void bring_kernel_to(Time time);

  Scheduler scheduler_;
  sc_core::sc_event timer_due_;
  Time quantum_ = 0;
  bool kernel_has_control_ = true;
  bool scheduler_drives_ = false;
};

}  // namespace hcasim
