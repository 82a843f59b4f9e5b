#include "rtl_bridge/design/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "rtl_bridge/errors.hpp"

namespace hcasim::rtl {
namespace {

constexpr size_t kLongestExpression = 1000;

struct Operator {
  std::string_view sign;
  int precedence;
  uint64_t (*apply)(uint64_t, uint64_t);
};

constexpr std::array<Operator, 10> kOperators{{
    {"|", 1, [](uint64_t a, uint64_t b) { return a | b; }},
    {"^", 2, [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"&", 3, [](uint64_t a, uint64_t b) { return a & b; }},
    {"==", 4, [](uint64_t a, uint64_t b) -> uint64_t { return a == b; }},
    {"!=", 4, [](uint64_t a, uint64_t b) -> uint64_t { return a != b; }},
    {"<<", 5, [](uint64_t a, uint64_t b) { return b < 64 ? a << b : 0; }},
    {">>", 5, [](uint64_t a, uint64_t b) { return b < 64 ? a >> b : 0; }},
    {"+", 6, [](uint64_t a, uint64_t b) { return a + b; }},
    {"-", 6, [](uint64_t a, uint64_t b) { return a - b; }},
    {"*", 7, [](uint64_t a, uint64_t b) { return a * b; }},
}};

class Evaluator {
 public:
  Evaluator(std::string_view text, const Values& values) : rest_(text), values_(values) {}

  uint64_t whole() {
    const uint64_t value = chain(0);
    if (!rest_.empty()) fail("an operator");
    return value;
  }

 private:
  /// Operands, for as long as the operators between them bind tighter than `precedence`.
  uint64_t chain(int precedence) {
    uint64_t value = operand();
    for (;;) {
      const auto* const next = std::ranges::find_if(kOperators, [&](const Operator& each) {
        return each.precedence > precedence && take(each.sign);
      });
      if (next == kOperators.end()) return value;
      value = next->apply(value, chain(next->precedence));
    }
  }

  uint64_t operand() {
    if (take("!")) return operand() == 0 ? 1 : 0;
    if (take("(")) {
      const uint64_t value = chain(0);
      if (!take(")")) fail("')'");
      return value;
    }
    const auto in_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, in_word));
    if (word.empty()) fail("a number or a name");
    rest_.remove_prefix(word.size());
    skip_spaces();
    return std::isdigit(word.front()) != 0 ? number(word) : value_of(word);
  }

  static uint64_t number(std::string_view word) {
    const bool is_hex = word.starts_with("0x");
    uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(word.begin() + (is_hex ? 2 : 0), word.end(), value, is_hex ? 16 : 10);
    if (error == std::errc{} && end == word.end()) return value;
    throw Refusal(fmt::format("'{}' is no decimal or hexadecimal number of up to 64 bits", word));
  }

  uint64_t value_of(std::string_view name) const {
    const auto known = std::ranges::find(values_, name, &NamedValue::name);
    if (known != values_.end()) return known->value;
    std::vector<std::string_view> names;
    for (const NamedValue& each : values_) names.push_back(each.name);
    throw Refusal(fmt::format("'{}' is not known here, only {}", name, fmt::join(names, ", ")));
  }

  bool take(std::string_view sign) {
    skip_spaces();
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    skip_spaces();
    return true;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw Refusal(fmt::format("expected {} {}", wanted,
                              rest_.empty() ? "at the end" : fmt::format("at '{}'", rest_)));
  }

  std::string_view rest_;
  const Values& values_;
};

}  // namespace

uint64_t evaluate(std::string_view expression, const Values& values) {
  if (expression.size() > kLongestExpression)
    throw Refusal(fmt::format("an expression has at most {} characters", kLongestExpression));
  return Evaluator(expression, values).whole();
}

}  // namespace hcasim::rtl
