#pragma once

struct ibv_context;

namespace hcasim::shim {

/// Makes a new context forward its doorbells, keep its rings in the pages that the simulator
/// shares, and fail a poll once the simulator is dead.
void hook_provider(ibv_context& context);

}  // namespace hcasim::shim
