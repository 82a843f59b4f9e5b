#pragma once

#include "runner/engine/run.hpp"

// What else went on when a step failed. Each line starts with a line break.
namespace hcasim::runner {

/// What each QP is waiting for.
std::string pending_work(Run& run);
/// Drops, refusals, and failed completions that were not polled.
std::string other_errors(Run& run);

}  // namespace hcasim::runner
