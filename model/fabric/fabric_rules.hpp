#pragma once

#include <tsl/robin_map.h>

#include <random>

#include "model/profile/link_profile.hpp"
#include "model/sim/kernel_clock.hpp"
#include "model/sim/reporter.hpp"

namespace hcasim {

/// What all switches of a fabric have in common.
struct FabricRules {
  FabricRules(KernelClock& kernel_clock, const EventStream& events, const LinkProfile& link_profile,
              LinkType link_type)
      : clock(kernel_clock),
        scheduler(clock.scheduler()),
        reporter(scheduler, events, kFabricNode),
        switch_latency(link_profile.switch_latency(link_type)),
        buffer_bytes(link_profile.switch_buffer_bytes),
        // Credits come back with every packet; a pause lasts until a second threshold.
        resume_bytes(link_type == LinkType::ethernet ? buffer_bytes / 4 * 3 : buffer_bytes),
        shared_bytes(link_profile.shared_buffer(link_type)),
        store_and_forward(link_profile.store_and_forward),
        link(link_type),
        profile(link_profile) {}

  KernelClock& clock;
  Scheduler& scheduler;
  Reporter reporter;
  Time switch_latency;
  /// Without lanes, a port takes no more once it holds `buffer_bytes`, until it holds less than
  /// `resume_bytes`.
  uint32_t buffer_bytes;
  uint32_t resume_bytes;
  uint32_t shared_bytes;
  bool store_and_forward;
  LinkType link;
  /// By LID or MAC address.
  tsl::robin_map<uint64_t, uint32_t> host_of;
  const LinkProfile profile;
  /// For ECN. The standard fixes this engine's numbers.
  std::mt19937_64 random;
};

}  // namespace hcasim
