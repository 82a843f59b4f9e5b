#pragma once

#include <deque>
#include <filesystem>
#include <map>

#include "rtl_bridge/harness/harness.hpp"
#include "runner/rtl/rtl_options.hpp"
#include "runner/testbed/observer.hpp"

namespace hcasim::rtl {
class PeerHost;
class PortSlot;
}  // namespace hcasim::rtl

namespace hcasim::runner {

/// Puts Verilated blocks in the adapters of one testbed. It must outlive that testbed. When a block
/// goes wrong, the scheduler throws a Failure or an InputError that says how.
class Cosimulation final : public Observer, Listener {
 public:
  /// The designs must outlive it.
  Cosimulation(const std::vector<rtl::Design>& designs, RtlOptions options, uint64_t seed,
               EventStream& events);

  void shape(TestbedSpec& spec) override;
  bool can_stress(std::string_view slot) const override;
  void stress(const RandomWork& work, const AdapterProfile& profile) override;
  /// Runs the `final` blocks and completes the waves. A block's problem becomes the result.
  void finish(RunResult& result) override;

  /// Why a block has no place among these hosts; or empty.
  static std::string misfit(const std::vector<rtl::Design>& designs, LinkType link,
                            const std::vector<HostSpec>& hosts, std::optional<uint32_t> dialled_ip);
  /// Names a block that was in lockstep but had nothing to do in any of these runs; or is empty.
  static std::string unchecked(const std::vector<rtl::Design>& designs, const RtlOptions& options,
                               const std::vector<const RunResult*>& runs);

 private:
  /// One block in one adapter.
  struct Site final : CableTap {
    Site(Cosimulation& site_owner, NodeId site_node, rtl::Placement site_placement)
        : owner(site_owner), node(site_node), placement(std::move(site_placement)) {}

    rtl::Slot slot() const { return placement.design.choice.slot; }
    void occupy(Device& adapter);
    Ends splice(Scheduler& scheduler, LinkEnd& adapter, LinkEnd& fabric) override;
    bool is_far_end() const override;

    Cosimulation& owner;
    NodeId node;
    rtl::Placement placement;
    Device* device = nullptr;
    std::unique_ptr<rtl::Harness> harness;
    rtl::PortSlot* port = nullptr;
    std::shared_ptr<rtl::PeerHost> peer;
  };

  /// No names stand for all hosts.
  void plan(const rtl::Design& design, const std::vector<std::string>& hosts, TestbedSpec& spec);
  rtl::Placement place(const rtl::Design& design, const std::string& host, uint64_t instance);
  std::string waves_of(std::string host, rtl::Slot slot) const;
  void name_waves();
  void finish_waves();
  void note_problem(const rtl::Placement& placement, const rtl::Problem& problem);
  [[noreturn]] void raise_problem();
  void on_event(const Event& event) override;

  const std::vector<rtl::Design>& designs_;
  RtlOptions options_;
  uint64_t seed_;
  EventStream& events_;
  std::deque<Site> sites_;
  std::optional<rtl::Problem> problem_;
  std::string coverage_;
  /// The cycles of the instances that `stress` has made.
  std::map<const rtl::Design*, uint64_t> stressed_;
  /// Counts down, so that no host has the same number.
  uint64_t stress_count_ = 0;
  /// The waves of the block that went wrong.
  std::string culprit_;
  std::unique_ptr<Timer> alarm_;
  Time time_zero_ = 0;
  /// Expires with the testbed's spec.
  std::weak_ptr<void> testbed_;
};

}  // namespace hcasim::runner
