#pragma once

#include "runner/decode/logged_cqe.hpp"

namespace hcasim::runner::decode {

/// How much some bytes look like a CQE.
enum class Likeness : uint8_t {
  none,
  /// Enough, if the log says that they are one.
  possible,
  /// Other data seldom looks like this.
  typical,
};

/// At least the last 16 bytes must be known.
Likeness likeness(const LoggedCqe& cqe);

}  // namespace hcasim::runner::decode
