#pragma once

#include <memory>

#include "model/profile/congestion_profile.hpp"
#include "model/sim/policies.hpp"
#include "model/sim/time.hpp"

namespace hcasim {

/// The reaction point of one QP. It is made for the QP's first CNP, and is dropped once its rate is
/// that of the line and it plans no update. It sets no timers, so an idle QP costs nothing: each
/// `update` that has come due is called, in order, before anything else.
class CongestionControl {
 public:
  virtual ~CongestionControl() = default;

  virtual void on_cnp(Time now) = 0;
  /// The QP has sent a packet that takes `bytes` of the wire.
  virtual void on_sent(Time /*now*/, uint32_t /*bytes*/) {}

  /// When its rate may next change by itself, or kNever.
  virtual Time next_update() const = 0;
  /// That time has come.
  virtual void update() = 0;

  /// What the QP may send. Above 0.
  virtual double gbps() const = 0;
};

using MakeCongestionControl = std::unique_ptr<CongestionControl>(const CongestionProfile& profile,
                                                                 double line_gbps);
/// For `congestion.control`, beside "none".
Policies<MakeCongestionControl>& congestion_controls();

MakeCongestionControl make_dcqcn;

}  // namespace hcasim
