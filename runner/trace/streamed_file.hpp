#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace hcasim::runner {

/// A buffered file that never throws while the simulation runs: after a failed write it drops the
/// rest, and `close` reports the failure.
class StreamedFile {
 public:
  /// `what` names the contents in errors, as in "the capture". "-" is stdout. Throws InputError.
  StreamedFile(std::filesystem::path path, std::string_view what);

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

  std::filesystem::path path_;
  std::string what_;
  std::vector<char> buffer_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  /// The `errno` of the first failure.
  int error_ = 0;
};

/// A new folder under TMPDIR, which goes away with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Makes `target` a copy of `source`, or throws InputError and leaves it as it was.
void replace_atomically(const std::filesystem::path& target, const std::filesystem::path& source,
                        std::string_view what);

}  // namespace hcasim::runner
