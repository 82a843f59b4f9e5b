#pragma once

#include <vector>

#include "runner/decode/logged_cqe.hpp"

namespace hcasim::runner::decode {

struct KnownCause {
  Evidence evidence;
  std::string_view text;
  /// The model's name for it; empty if the model does not have it.
  std::string_view name;
  /// Set if it is on record with the CQE's vendor code, but with this other hardware code.
  std::optional<uint8_t> other_hardware;
};

/// What is known to give an error CQE's codes, the best attested first.
std::vector<KnownCause> known_causes(const LoggedCqe& cqe);

/// A cause in words that need no operands; its bare name if no family has vendor codes for it.
std::string_view summary(Cause cause);

std::string_view name(Evidence evidence);

}  // namespace hcasim::runner::decode
