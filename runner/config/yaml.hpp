#pragma once

#include <filesystem>

#include "runner/config/node.hpp"

namespace hcasim::runner {

inline constexpr size_t kMaxYamlBytes = 16 << 20;
inline constexpr size_t kMaxYamlDocuments = 10'000;

/// Whether it ends in .yaml or .yml, in either case.
bool has_yaml_extension(const std::filesystem::path& path);

/// Refuses, at `place`, a file that cannot be read or has more than `kMaxYamlBytes`.
std::string read_text(const std::filesystem::path& file, Place place);
/// The documents of a file, without the empty ones.
std::vector<Node> read_yaml(const std::filesystem::path& file);
/// One value from the command line. All its parts are placed at `option`.
Node parse_yaml_value(const std::string& text, Place option);

}  // namespace hcasim::runner
