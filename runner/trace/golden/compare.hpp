#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hcasim::runner {

struct Difference {
  enum class Category : uint8_t { behaviour, timing };
  Category category;
  /// The place in the golden trace, the field and both values; then the lines around it.
  std::string message;
};

/// The first change of behaviour, or else the first line that differs, or else nothing.
/// Memory grows with the number of queues, not of events. Throws InputError for a damaged file.
std::optional<Difference> compare_traces(const std::filesystem::path& golden,
                                         const std::filesystem::path& fresh);

}  // namespace hcasim::runner
