#pragma once

#include "firmware_if/reason.hpp"
#include "runner/config/keys.hpp"

namespace hcasim::runner {

/// What a scenario expects of the reason for an error or a drop.
struct ReasonExpectation {
  Place place;
  std::optional<Cause> cause;
  std::string text;

  bool holds(Cause actual, std::string_view sentence) const;
  std::string show() const;
};

const Table& reason_keys();

}  // namespace hcasim::runner
