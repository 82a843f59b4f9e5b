#include "runner/config/choices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace hcasim::runner {
namespace {

constexpr size_t kLongestCompared = 64;

char fold_letter(char letter) {
  if (letter >= 'A' && letter <= 'Z') return static_cast<char>(letter - 'A' + 'a');
  return letter == '-' || letter == ' ' ? '_' : letter;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](uint8_t letter) { return letter < 0x80; });
}

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// As `edit_distance`, but a name that contains the other, as "rdma_write" does "write", is close.
size_t unlikeness(std::string_view typed, std::string_view known) {
  const std::string a = fold_name(typed.substr(0, kLongestCompared));
  const std::string b = fold_name(known.substr(0, kLongestCompared));
  const bool contained = std::min(a.size(), b.size()) >= 3 &&
                         (a.find(b) != std::string::npos || b.find(a) != std::string::npos);
  const size_t distance = edit_distance(a, b);
  return contained ? std::min<size_t>(distance, 2) : distance;
}

}  // namespace

uint64_t Choices::read(const Node& node) const {
  std::string name = fold_name(node.scalar("a name"));
  if (name.starts_with(prefix)) name.erase(0, prefix.size());
  for (const Choice& choice : all) {
    if (same_name(choice.name, name)) return choice.value;
  }
  std::vector<std::string_view> known(all.size());
  std::ranges::transform(all, known.begin(), &Choice::name);
  refuse(node.place, unknown_name(what, name, known));
}

std::string_view Choices::name_of(uint64_t value) const {
  const auto found = std::ranges::find(all, value, &Choice::value);
  return found == all.end() ? std::string_view() : found->name;
}

std::string fold_name(std::string_view name) {
  std::string folded(name);
  std::ranges::transform(folded, folded.begin(), fold_letter);
  return folded;
}

bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, fold_letter, fold_letter);
}

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string_view>& known) {
  constexpr size_t kMostListed = 12;
  std::string message = fmt::format("unknown {} '{}'", what, name.substr(0, kLongestCompared));
  if (known.empty()) return message + "; there is none";
  std::vector<size_t> distances(known.size());
  std::ranges::transform(known, distances.begin(),
                         [&](std::string_view candidate) { return unlikeness(name, candidate); });
  const std::string_view nearest = known[std::ranges::min_element(distances) - distances.begin()];
  message += fmt::format("; did you mean '{}'?", nearest);
  if (!is_ascii(name) && std::ranges::all_of(known, is_ascii)) {
    return message +
           " It has a character outside ASCII, such as a no-break space or a curly quote.";
  }
  const size_t colon = name.find_first_of(":=");
  if (colon != std::string_view::npos) return message + " A key ends with a colon and a space.";
  if (known.size() > 1 && known.size() <= kMostListed) {
    message += fmt::format(" (known: {})", fmt::join(known, ", "));
  }
  return message;
}

}  // namespace hcasim::runner
