#pragma once

#include <cstdio>

#include "runner/batch/isolate.hpp"

namespace hcasim::runner {

bool is_terminal(FILE* stream);

/// The line at the bottom of a terminal that says how far the runs have come. It writes nothing
/// unless stderr is a terminal.
class StatusLine {
 public:
  /// The same, with the progress of long runs shown here. The line must outlive the runs.
  Isolation watching(Isolation isolation);

  void show(size_t runs_done, size_t runs);
  /// Before anything else is printed.
  void clear() const;

 private:
  void show(const Progress& progress) const;

  const bool on_terminal_ = is_terminal(stderr);
  std::string count_;
};

}  // namespace hcasim::runner
