#pragma once

#include <filesystem>
#include <string_view>

namespace hcasim::runner {

/// Refuses a path that `write_whole` could not write, before there is work to lose.
void check_writable(const std::filesystem::path& path);
/// The file gets all of the text, or stays as it was. "-" is stdout.
void write_whole(const std::filesystem::path& path, std::string_view text);

}  // namespace hcasim::runner
