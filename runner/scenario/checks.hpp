#pragma once

#include "runner/scenario/scenario.hpp"

// What no single key can rule out.
namespace hcasim::runner {

/// In all the queues that set-up makes.
inline constexpr uint64_t kMaxQueueEntries = 1 << 28;
/// In the caches of all adapters.
inline constexpr uint64_t kMaxCacheEntries = 1 << 30;

/// Refuses a name that is used and not declared.
void check_names(const Scenario& scenario, const Reading& reading);
void check_hosts(const Scenario& scenario);
void check_queues(const Scenario& scenario);
void check_caches(const Scenario& scenario, const AdapterProfile& profile);

}  // namespace hcasim::runner
