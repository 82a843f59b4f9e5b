#pragma once

#include "runner/exec/options.hpp"

namespace hcasim::runner {

/// Runs the command on a fabric, and returns its exit status. If a signal killed it, this process
/// dies of the same.
int run_exec(const ExecOptions& options);

}  // namespace hcasim::runner
