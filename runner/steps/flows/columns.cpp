#include "runner/steps/flows/columns.hpp"

#include "runner/config/byte_order_mark.hpp"
#include "runner/config/yaml.hpp"

namespace hcasim::runner {
namespace {

constexpr std::string_view kBlanks = " \t";

std::string_view without_ends(std::string_view text, std::string_view letters) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(letters)));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

/// Removes the text up to the first of `ends`, and that one, and returns the text.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::vector<Node> cells_of(std::string_view line, Place place) {
  // No format has so many, so the rest of a line of any length costs nothing.
  constexpr size_t kMostCells = 8;
  line = without_ends(take_until(line, "#"), " \t,");
  // With both as separators, '1,000 0.5' and '1000 0,5' would pass for three numbers.
  const std::string_view separators = line.find(',') == std::string_view::npos ? kBlanks : ",";
  std::vector<Node> cells;
  while (!line.empty() && cells.size() < kMostCells) {
    const std::string_view cell = without_ends(take_until(line, separators), " \t\"");
    if (cell.empty()) refuse(place, "a cell is empty; fill it in");
    if (cell.find_first_of(" \t;") != std::string_view::npos) {
      refuse(place, "part the columns by spaces or by commas, and write numbers as in 1000.5");
    }
    cells.push_back({.kind = Node::Kind::scalar, .place = place, .text = std::string(cell)});
    line = without_ends(line, kBlanks);
  }
  return cells;
}

}  // namespace

Place read_columns(const Node& path, const std::function<void(std::span<Node> cells)>& row) {
  std::filesystem::path file = path.scalar("the name of a file");
  if (path.place.line != 0) {
    file = std::filesystem::path(Place{path.place.source}.text()).parent_path() / file;
  }
  const Place whole = Place::in(file.string());
  const std::string text = read_text(file, Place::in(path.place.says(file.string())));
  if (text.find('\0') != std::string::npos) {
    refuse(whole, "this is not UTF-8 text; if it was saved as UTF-16, convert it with iconv");
  }
  std::string_view rest = text;
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  const std::string_view line_end = text.find('\n') == std::string::npos ? "\r" : "\n";
  for (Place place = whole; !rest.empty();) {
    ++place.line;
    std::vector<Node> cells = cells_of(without_ends(take_until(rest, line_end), "\r"), place);
    if (!cells.empty()) row(cells);
  }
  return whole;
}

}  // namespace hcasim::runner
