#include "runner/steps/flows/columns.hpp"

#include <sstream>

#include "runner/config/yaml.hpp"

namespace hcasim::runner {

Place read_columns(const Node& path, const std::function<void(std::span<Node> cells)>& row) {
  std::filesystem::path file = path.scalar("the name of a file");
  if (path.place.line != 0) {
    file = std::filesystem::path(Place{path.place.source}.text()).parent_path() / file;
  }
  const Place whole = Place::in(file.string());
  std::istringstream lines(read_text(file, Place::in(path.place.says(file.string()))));
  Place place = whole;
  std::vector<Node> cells;
  for (std::string line; std::getline(lines, line); cells.clear()) {
    constexpr const char* kBetween = " \t\r,";
    ++place.line;
    line.resize(std::min(line.size(), line.find('#')));
    for (size_t at = line.find_first_not_of(kBetween); at != std::string::npos;) {
      // No format has more, so the rest of a line of any length costs nothing.
      if (cells.size() == 8) break;
      const size_t end = line.find_first_of(kBetween, at);
      cells.push_back(
          {.kind = Node::Kind::scalar, .place = place, .text = line.substr(at, end - at)});
      at = line.find_first_not_of(kBetween, end);
    }
    if (!cells.empty()) row(cells);
  }
  return whole;
}

}  // namespace hcasim::runner
