#pragma once

#include "rtl_bridge/bench/hcasim_bench.h"
#include "rtl_bridge/bench/library/command.hpp"
#include "rtl_bridge/bench/library/mailbox.hpp"

namespace hcasim::rtl::bench {

/// What lies between hcasim_open and hcasim_close: the runs of one command, one after the other on
/// the bench's time. Misuse throws, and changes nothing.
class Session {
 public:
  /// Throws, with what the command printed, if no run begins.
  Session(std::string_view slot, std::string_view arguments);

  hcasim_status step(uint64_t now, bool idle);
  /// Ends the command, if it has not ended, and returns the verdict.
  hcasim_status close();
  /// Once there is a verdict.
  const std::string& report() const { return report_; }
  uint64_t next_time() const;
  uint32_t family() const { return family_; }
  Mailbox& mailbox() { return mailbox_; }
  /// Throws unless a run is under way.
  Mailbox& mailbox_for_sending();

 private:
  enum class Phase : uint8_t { opened, in_reset, running, ended };

  hcasim_status act_on(std::optional<Message> message);
  hcasim_status end(hcasim_status verdict);

  Command command_;
  Phase phase_ = Phase::opened;
  Mailbox mailbox_;
  uint32_t family_ = 0;
  uint64_t now_ = 0;
  /// The bench's time at which this run's began.
  uint64_t origin_ = 0;
  /// In the run's time: the model waits for it.
  uint64_t next_ = 0;
  bool said_idle_ = false;
  hcasim_status verdict_ = HCASIM_FAILED;
  std::string report_;
};

}  // namespace hcasim::rtl::bench
