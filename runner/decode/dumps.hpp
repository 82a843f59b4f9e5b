#pragma once

#include <deque>

#include "runner/decode/backlog.hpp"
#include "runner/decode/hex_rows.hpp"
#include "runner/decode/phrases.hpp"

namespace hcasim::runner::decode {

/// Finds the CQEs among a log's rows of hex. A CQE is recognised by its last row, which has the
/// opcode and the error codes, so it is found even where the rows of several dumps are mixed.
class Dumps {
 public:
  /// `on_missing` gets the line of each message whose dump never came.
  Dumps(Phrases& phrases, Backlog& backlog, std::function<void(size_t)> on_missing);

  void on_word(const Word& word) {
    if (word.text.starts_with("mlx")) [[unlikely]] {
      note_family(word.text);
    }
  }
  void on_row(const Row& row);
  /// Also gives up on what has waited too long.
  void end_line();

 private:
  /// What the text before a row calls it.
  enum class Label : uint8_t { none, cqe, ring, wqe, wqe_on_this_line };
  struct Waiting {
    Row row;
    Label label;
    Clock since;
  };
  struct Announcement {
    size_t line;
    Clock since;
  };

  void note_family(std::string_view word);
  Label label_of(const Row& row);
  bool try_as_last_row(const Family& family, const Waiting& last);
  /// The waiting rows that belong before `last`; fewer than `count` if that cannot be told.
  std::vector<const Waiting*>& rows_before(const Waiting& last, size_t count);
  void forget(size_t count);

  Backlog& backlog_;
  std::function<void(size_t)> on_missing_;
  /// The family that the log named last.
  const Family* named_family_ = nullptr;
  Label label_ = Label::none;
  Clock labelled_at_ = 0;
  bool line_labelled_ = false;
  /// Where a WQE's dump goes on.
  std::optional<uint64_t> next_wqe_offset_;
  /// Messages that promise the dump of an error CQE.
  std::deque<Announcement> promised_;
  std::vector<Waiting> waiting_;
  /// Rows were taken from `waiting_` without knowing which dump they belonged to.
  bool mixed_ = false;
  std::vector<const Waiting*> chosen_;
};

}  // namespace hcasim::runner::decode
