#pragma once

#include <functional>

#include "runner/config/node.hpp"

namespace hcasim::runner {

/// Reads the text file that `path` names, from the folder of the scenario if it stands in one.
/// `row` gets the cells of each line that has any. Commas part them, or else spaces and tabs. '#'
/// starts a comment. Returns the place of the file.
Place read_columns(const Node& path, const std::function<void(std::span<Node> cells)>& row);

}  // namespace hcasim::runner
