#pragma once

#include "rtl_bridge/design/design.hpp"

namespace hcasim::rtl::bench {

/// For a choice with a `bench_socket`. Throws a Refusal.
Design bench_design(Choice choice);

/// Gives the bench the command's exit status, if this design is a bench's.
void tell_verdict(const Design& design, int exit_status);

}  // namespace hcasim::rtl::bench
