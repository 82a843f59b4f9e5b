#pragma once

#include <cstdint>

namespace hcasim::runner {

/// libmlx5 draws the UDP source port of a RoCE v2 address handle from `getrandom`. From this call
/// on, `getrandom` follows from the seed in this process, so that packets are the same in each run.
void seed_provider_entropy(uint64_t seed);

}  // namespace hcasim::runner
