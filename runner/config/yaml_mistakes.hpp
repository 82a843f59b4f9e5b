#pragma once

#include <string>

#include "runner/config/node.hpp"

// The mistakes that people make in YAML, which its parser passes over or names in its own terms.
namespace hcasim::runner {

/// Refuses a line that the parser would take for something else. `file` has no line.
void refuse_odd_spacing(std::string_view text, Place file);

/// What the parser said, and how far it had come.
struct SyntaxError {
  std::string message;
  Place place;
  /// Of the innermost list or map that was not closed, and of the last value that it gave.
  Place open;
  Place last;
};

[[noreturn]] void refuse_syntax(std::string_view text, const SyntaxError& error);

}  // namespace hcasim::runner
