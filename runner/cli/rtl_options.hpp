#pragma once

#include "runner/batch/batch.hpp"
#include "runner/rtl/rtl_options.hpp"

namespace CLI {
class App;
}

namespace hcasim::runner {

/// `--rtl`, `--lockstep`, `--backpressure` and `--fst`. A command that has one simulation calls
/// `load_designs` and makes a Cosimulation.
void add_rtl_options(CLI::App& command, RtlOptions& options);

/// The same, for a command that runs a batch.
BatchExtension add_cosimulation_options(CLI::App& command);

}  // namespace hcasim::runner
