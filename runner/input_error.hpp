#pragma once

#include <stdexcept>

namespace hcasim::runner {

/// The user's input is at fault. The message has the place, the cause and the likely fix; the
/// command prints it and exits with `kBadInput`.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum ExitStatus : int { kAllHeld = 0, kExpectationFailed = 1, kBadInput = 2 };

}  // namespace hcasim::runner
