#pragma once

#include "model/fabric/switch_port.hpp"

namespace hcasim {

// For an output that has been stopped for a long time. Each follows who waits for whom.

/// The output leads to `host`. The reason names it and the outputs that are stopped behind it.
Reason describe_pause_storm(const SwitchPort& output, Lane lane, uint16_t host);

/// Nothing unless the output waits for itself, and is the last on that circle to stall.
std::optional<Reason> find_deadlock(const SwitchPort& output, Lane lane);

}  // namespace hcasim
