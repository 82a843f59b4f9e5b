#pragma once

#include "runner/engine/run.hpp"

namespace hcasim::runner {

/// For a failed expectation: what came, and the reason if it failed.
std::string describe_completion(const Run& run, const Cq& cq, const Polled& polled);
/// The sentence for a failed completion; empty for any other.
std::string explain(const Run& run, const Cq& cq, const Polled& polled);
/// Adds the completion to the transcript, with its CQE's bytes and fields.
void narrate_completion(Run& run, const Cq& cq, const Polled& polled);

}  // namespace hcasim::runner
