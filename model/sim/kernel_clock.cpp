#include "model/sim/kernel_clock.hpp"

#include <tlm>

#include <stdexcept>

namespace hcasim {

using sc_core::sc_time;

KernelClock::KernelClock(const sc_core::sc_module_name& name) : sc_module(name) {
  if (sc_core::sc_get_time_resolution() != sc_time(1, sc_core::SC_PS)) {
    throw std::logic_error("hcasim needs SystemC's default time resolution of 1 ps");
  }
  SC_METHOD(dispatch);
  sensitive << timer_due_;
}

void KernelClock::let_scheduler_drive(Time quantum) {
  quantum_ = quantum;
  scheduler_drives_ = true;
  kernel_has_control_ = false;
  bring_kernel_to(scheduler_.now());
}

sc_time KernelClock::local_offset() const {
  const Time kernel = sc_core::sc_time_stamp().value();
  return sc_time::from_value(std::max(scheduler_.now(), kernel) - kernel);
}

void KernelClock::dispatch() {
  if (scheduler_drives_) return;
  enter(tlm::tlm_global_quantum::instance().get().value());
  leave();
}

void KernelClock::enter(Time run_ahead) {
  kernel_has_control_ = false;
  const Time kernel = sc_core::sc_time_stamp().value();
  scheduler_.advance_to(kernel);
  while (scheduler_.next() < kernel + run_ahead) scheduler_.advance_to(scheduler_.next());
}

void KernelClock::leave() {
  kernel_has_control_ = true;
  const Time next = scheduler_.next();
  if (next != kNever) timer_due_.notify(sc_time::from_value(next) - sc_core::sc_time_stamp());
}

void KernelClock::bring_kernel_to(Time time) {
  sc_core::sc_start(sc_time::from_value(time) - sc_core::sc_time_stamp());
  scheduler_.set_horizon(time + quantum_, Callback<Time>::to<&KernelClock::bring_kernel_to>(this));
}

}  // namespace hcasim

/// libsystemc has a main() that calls this, so it must exist. A program with its own main() never
/// gets here, and one that defines sc_main replaces it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }
