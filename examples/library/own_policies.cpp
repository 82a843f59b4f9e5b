// Congestion control and routing of your own, as a plugin for the hcasim command:
//
//   hcasim perf write_bw --link ethernet --hosts 4 --pattern incast --set link.ecn=true
//       --plugin out/own_policies.so --set congestion.control=aimd --set link.routing=in_turn

#include <hcasim/policies.hpp>

namespace {

using hcasim::kMicrosecond;
using hcasim::Time;

/// Additive increase, multiplicative decrease: one step at the end of each period.
class Aimd final : public hcasim::CongestionControl {
 public:
  explicit Aimd(double line_gbps) : line_(line_gbps), rate_(line_gbps) {}

  void on_cnp(Time now) override {
    congested_ = true;
    if (period_end_ == hcasim::kNever) period_end_ = now + kPeriod;
  }
  Time next_update() const override { return period_end_; }
  void update() override {
    const double step = line_ / 200;
    rate_ = std::clamp(congested_ ? rate_ * 0.75 : rate_ + step, step, line_);
    congested_ = false;
    period_end_ = rate_ < line_ ? period_end_ + kPeriod : hcasim::kNever;
  }
  double gbps() const override { return rate_; }

 private:
  static constexpr Time kPeriod = 20 * kMicrosecond;

  double line_;
  double rate_;
  bool congested_ = false;
  Time period_end_ = hcasim::kNever;
};

/// Deals the uplinks out in turn, to each pair of a source and a destination that it has not seen.
class InTurn final : public hcasim::Routing {
  uint32_t uplink_for(const Place& at, const hcasim::Packet& packet, uint32_t host) override {
    const uint32_t next = uplinks_.size() % at.uplinks();
    return uplinks_.try_emplace({packet.route.source, host}, next).first->second;
  }

  std::map<std::pair<uint64_t, uint32_t>, uint32_t> uplinks_;
};

}  // namespace

void hcasim_add_policies(hcasim::Policies<hcasim::MakeCongestionControl>& controls,
                         hcasim::Policies<hcasim::MakeRouting>& routings) {
  controls.add("aimd", [](const hcasim::CongestionProfile& /*profile*/, double line_gbps) {
    return std::make_unique<Aimd>(line_gbps);
  });
  routings.add("in_turn", [] { return std::make_unique<InTurn>(); });
}
