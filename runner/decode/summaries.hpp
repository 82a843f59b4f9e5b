#pragma once

#include "runner/decode/backlog.hpp"
#include "runner/decode/phrases.hpp"

namespace hcasim::runner::decode {

/// Adds the phrases in which libmlx4, the Ethernet drivers, DPDK and UCX sum up an error CQE.
void add_summaries(Phrases& phrases, Backlog& backlog);

}  // namespace hcasim::runner::decode
