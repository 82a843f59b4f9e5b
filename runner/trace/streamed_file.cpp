#include "runner/trace/streamed_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBufferSize = 1 << 16;

[[noreturn]] void cannot_write(const fs::path& path, std::string_view what, int error) {
  throw InputError(
      fmt::format("{}: cannot write {}: {}", path.string(), what, std::strerror(error)));
}

}  // namespace

StreamedFile::StreamedFile(fs::path path, std::string_view what)
    : path_(std::move(path)),
      what_(what),
      buffer_(kBufferSize),
      file_(path_ == "-" ? fdopen(dup(STDOUT_FILENO), "wb") : std::fopen(path_.c_str(), "wbe"),
            std::fclose) {
  if (!file_) cannot_write(path_, what_, errno);
  std::setvbuf(file_.get(), buffer_.data(), _IOFBF, buffer_.size());
}

void StreamedFile::write(const void* data, size_t size) {
  if (file_ && error_ == 0) check(fwrite_unlocked(data, 1, size, file_.get()) == size);
}

void StreamedFile::append(const fs::path& source) {
  const decltype(file_) input(std::fopen(source.c_str(), "rbe"), std::fclose);
  if (!input) return check(false);
  std::vector<char> block(kBufferSize);
  while (const size_t size = std::fread(block.data(), 1, block.size(), input.get())) {
    write(block.data(), size);
  }
  check(std::ferror(input.get()) == 0);
}

void StreamedFile::sync() {
  check(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
}

void StreamedFile::close() {
  if (file_) check(std::fclose(file_.release()) == 0);
  if (error_ != 0) cannot_write(path_, what_, error_);
}

void StreamedFile::check(bool succeeded) {
  if (!succeeded && error_ == 0) error_ = errno;
}

ScratchFolder::ScratchFolder() {
  const char* parent = std::getenv("TMPDIR");
  const fs::path folder = parent != nullptr && *parent != '\0' ? parent : "/tmp";
  std::string pattern = folder / "hcasim-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    cannot_write(folder, "temporary files (TMPDIR chooses their place)", errno);
  }
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void replace_atomically(const fs::path& target, const fs::path& source, std::string_view what) {
  // A rename is atomic only within one file system, so the draft lies beside the target.
  const fs::path draft = fmt::format("{}.{}.new", target.string(), getpid());
  try {
    StreamedFile file(draft, what);
    file.append(source);
    file.sync();
    file.close();
    if (std::rename(draft.c_str(), target.c_str()) != 0) cannot_write(target, what, errno);
  } catch (const InputError&) {
    std::remove(draft.c_str());
    throw;
  }
}

}  // namespace hcasim::runner
