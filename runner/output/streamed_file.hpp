#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace hcasim::runner {

/// Throws InputError. `what` names the contents, as in "the capture".
[[noreturn]] void cannot_write(const std::filesystem::path& path, std::string_view what, int error);

/// A buffered file that never throws while the simulation runs: after a failed write it drops the
/// rest, and `close` reports the failure.
class StreamedFile {
 public:
  /// "-" is stdout. Throws InputError.
  StreamedFile(const std::filesystem::path& path, std::string_view what)
      : StreamedFile(path, what, path) {}
  /// For a draft, whose errors should give the name that the user knows.
  StreamedFile(const std::filesystem::path& path, std::string_view what,
               std::filesystem::path name);

  void write(const void* data, size_t size);
  void write(std::string_view text) { write(text.data(), text.size()); }
  /// Copies another file to the end of this one.
  void append(const std::filesystem::path& source);
  /// Returns once all that was written is on the disk.
  void sync();
  /// Throws InputError if anything could not be written.
  void close();

 private:
  void check(bool succeeded);

  std::filesystem::path name_;
  std::string what_;
  std::vector<char> buffer_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  /// The `errno` of the first failure.
  int error_ = 0;
};

}  // namespace hcasim::runner
