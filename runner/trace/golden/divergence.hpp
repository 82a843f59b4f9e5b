#pragma once

#include "runner/trace/golden/compare.hpp"

namespace hcasim::runner {

/// Where two traces part.
struct Divergence {
  Difference::Category category;
  /// The numbers of the two lines that should agree; 0 if one trace has no such event.
  uint64_t golden_line = 0;
  uint64_t fresh_line = 0;
  /// For behaviour, which of the lines' claims differs.
  size_t claim = 0;
};

/// Reads both traces again for the fields and the lines around them.
std::string explain(const Divergence& where, const std::filesystem::path& golden,
                    const std::filesystem::path& fresh);

}  // namespace hcasim::runner
