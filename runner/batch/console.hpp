#pragma once

#include <cstdio>
#include <set>

#include "runner/batch/record.hpp"
#include "runner/batch/status_line.hpp"

namespace hcasim::runner {

/// The report for people: a line for each run, what went wrong under it, and a summary.
/// Bad input is explained on stderr. On a terminal a line at the bottom counts the runs.
class Console {
 public:
  Console(FILE* out, const std::vector<RunTitle>& titles, bool verbose);

  void report(const Record& record);
  void summarise();

  StatusLine status;

 private:
  std::string painted(Verdict verdict, std::string_view text) const;
  std::string line_of(const Record& record) const;
  void say(std::string_view text) const;

  FILE* out_;
  bool verbose_;
  bool colours_;
  size_t total_;
  size_t reported_ = 0;
  size_t name_width_ = 0;
  size_t variant_width_ = 0;
  std::map<Verdict, size_t> counts_;
  /// A bad `--set` is the same mistake in every file.
  std::set<std::string> refusals_;
};

}  // namespace hcasim::runner
