#pragma once

#include <filesystem>

#include "runner/config/node.hpp"

namespace hcasim::runner {

inline constexpr size_t kMaxYamlBytes = 16 << 20;
inline constexpr size_t kMaxYamlDepth = 64;
/// In one file, with every alias expanded.
inline constexpr size_t kMaxYamlValues = 2'000'000;
inline constexpr size_t kMaxYamlDocuments = 10'000;

/// Keeps what aliases and variables expand to within the limits.
class ExpansionBudget {
 public:
  /// Counts `node` and all that is in it, as placed `depth` levels down.
  void spend(const Node& node, size_t depth, Place place);

 private:
  size_t values_ = 0;
  size_t bytes_ = 0;
};

/// The documents of a file, without the empty ones.
std::vector<Node> read_yaml(const std::filesystem::path& file);
/// One value from the command line. All its parts are placed at `option`.
Node parse_yaml_value(const std::string& text, Place option);

}  // namespace hcasim::runner
