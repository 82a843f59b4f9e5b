#pragma once

#include <array>
#include <functional>
#include <vector>

#include "runner/decode/words.hpp"

namespace hcasim::runner::decode {

struct Match {
  size_t first_line = 0;
  /// The numbers, in the pattern's order.
  std::array<uint64_t, 6> numbers{};
  /// The line and word at which the phrase ended; valid during the call only.
  const Line* line = nullptr;
  const Word* last = nullptr;
};

/// Finds phrases in a stream of words, across line breaks.
class Phrases {
 public:
  using Action = std::function<void(const Match&)>;

  /// A pattern is a literal with steps between spaces: "this|that", "%x" for a hexadecimal number,
  /// "%d" for a decimal one, "*" for any word. It starts with a word. Phrases that end at the same
  /// word act in the order in which they started, then in that of their adding.
  void add(std::string_view pattern, Action action);

  void on_word(const Line& line, const Word& word) {
    if (!started_.empty() || (first_words_[initial(word.text)] & size_bit(word.text)) != 0) {
      advance(line, word);
    }
  }

 private:
  using Step = std::vector<std::string_view>;
  struct Phrase {
    std::vector<Step> steps;
    Action action;
  };
  struct Attempt {
    const Phrase* phrase;
    size_t step = 0;
    size_t numbers = 0;
    Match match;

    bool take(const Word& word);
  };

  static uint8_t initial(std::string_view word) { return word[0]; }
  static uint64_t size_bit(std::string_view word) { return uint64_t{1} << word.size() % 64; }
  void advance(const Line& line, const Word& word);

  std::vector<Phrase> phrases_;
  /// By initial, the sizes of the words that start a phrase: most words stop here.
  std::array<uint64_t, 256> first_words_{};
  /// By initial, the phrases that may start with it.
  std::array<std::vector<uint16_t>, 256> by_initial_;
  std::vector<Attempt> started_;
};

}  // namespace hcasim::runner::decode
