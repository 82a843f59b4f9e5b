#include "runner/batch/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error) {
  throw InputError(fmt::format("cannot write {}: {}", path == "-" ? "the output" : path.string(),
                               std::strerror(error)));
}

/// Renaming would put a plain file in the place of a device, a pipe or a link.
bool is_special(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  return fs::exists(status) && !fs::is_regular_file(status);
}

}  // namespace

void check_writable(const fs::path& path) {
  if (path == "-") return;
  if (fs::is_directory(path)) fail(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail(path, errno);
  if (!is_special(path) && access(fs::absolute(path).parent_path().c_str(), W_OK) != 0) {
    fail(path, errno);
  }
}

void write_whole(const fs::path& path, std::string_view text) {
  if (path == "-") {
    std::fwrite(text.data(), 1, text.size(), stdout);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail(path, errno);
    return;
  }
  const bool in_place = is_special(path);
  const fs::path draft =
      in_place ? path : fs::path(fmt::format("{}.{}.tmp", path.string(), getpid()));
  std::ofstream stream(draft, std::ios::binary);
  stream << text;
  stream.close();
  if (stream && (in_place || std::rename(draft.c_str(), path.c_str()) == 0)) return;
  const int error = errno;
  if (!in_place) std::remove(draft.c_str());
  fail(path, error);
}

}  // namespace hcasim::runner
