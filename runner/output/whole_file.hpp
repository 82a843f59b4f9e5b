#pragma once

#include <filesystem>
#include <string_view>

// Files that get all of their contents or stay as they were, also on a full disk or after Ctrl-C.
// Each function throws InputError.
namespace hcasim::runner {

/// Whether the user's path names a folder: one that exists, or with a '/' at its end.
bool names_folder(const std::string& path);
/// Refuses a path that `write_whole` could not write, before there is work to lose.
void check_writable(const std::filesystem::path& path);
void make_parent_folders(const std::filesystem::path& file);

/// "-" is stdout. That, a device, a pipe and a link are written in place.
void write_whole(const std::filesystem::path& path, std::string_view text);
/// `what` names the contents in errors.
void copy_whole(const std::filesystem::path& source, const std::filesystem::path& target,
                std::string_view what);

}  // namespace hcasim::runner
