#include "runner/decode/phrases.hpp"

#include <algorithm>
#include <ranges>

namespace hcasim::runner::decode {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

bool has(const std::vector<std::string_view>& choices, std::string_view word) {
  return std::ranges::find(choices, word) != choices.end();
}

}  // namespace

void Phrases::add(std::string_view pattern, Action action) {
  const uint16_t index = phrases_.size();
  Phrase& phrase = phrases_.emplace_back(Phrase{.action = std::move(action)});
  for (const std::string_view step : split(pattern, ' ')) phrase.steps.push_back(split(step, '|'));
  for (const std::string_view word : phrase.steps.front()) {
    first_words_[initial(word)] |= size_bit(word);
    std::vector<uint16_t>& list = by_initial_[initial(word)];
    if (list.empty() || list.back() != index) list.push_back(index);
  }
}

bool Phrases::Attempt::take(const Word& word) {
  const Step& choices = phrase->steps[step++];
  if (choices[0][0] != '%') return choices[0] == "*" || has(choices, word.text);
  const auto value = word.number(choices[0] == "%x" ? 16 : 10);
  match.numbers.at(numbers++) = value.value_or(0);
  return value.has_value();
}

void Phrases::advance(const Line& line, const Word& word) {
  for (const uint16_t index : by_initial_[initial(word.text)]) {
    if (has(phrases_[index].steps[0], word.text)) {
      started_.push_back({.phrase = &phrases_[index], .match = {.first_line = line.number}});
    }
  }
  size_t kept = 0;
  for (Attempt& attempt : started_) {
    if (!attempt.take(word)) continue;
    if (attempt.step < attempt.phrase->steps.size()) {
      started_[kept++] = attempt;
      continue;
    }
    attempt.match.line = &line;
    attempt.match.last = &word;
    attempt.phrase->action(attempt.match);
  }
  started_.resize(kept);
}

}  // namespace hcasim::runner::decode
