#pragma once

#include "runner/decode/dumps.hpp"
#include "runner/decode/own_entries.hpp"

namespace hcasim::runner::decode {

/// Finds the CQEs in a log of any size, which it is given in pieces.
class Scanner {
 public:
  /// `on_missing` gets the line of each message that promises a dump and has none.
  Scanner(std::function<void(const LoggedCqe&)> on_cqe, std::function<void(size_t)> on_missing);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  void feed(std::string_view piece) { splitter_.feed(piece); }
  void finish();

 private:
  void on_line(const Line& line);

  Backlog backlog_;
  Phrases phrases_;
  Dumps dumps_;
  OwnEntries own_entries_;
  HexRows rows_;
  WordSplitter splitter_;
  bool line_has_row_ = false;
};

}  // namespace hcasim::runner::decode
