#include "runner/output/streamed_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBufferSize = 1 << 16;

FILE* open_stdout() {
  FILE* const stream = fdopen(dup(STDOUT_FILENO), "wb");
  // That is how fdopen refuses a descriptor that is not open for writing.
  if (stream == nullptr && errno == EINVAL) errno = EBADF;
  return stream;
}

}  // namespace

void cannot_write(const fs::path& path, std::string_view what, int error) {
  throw InputError(fmt::format("{}cannot write {}: {}", path == "-" ? "" : path.string() + ": ",
                               what, std::strerror(error)));
}

StreamedFile::StreamedFile(const fs::path& path, std::string_view what, fs::path name)
    : name_(std::move(name)), what_(what), buffer_(kBufferSize), file_(nullptr, std::fclose) {
  file_.reset(path == "-" ? open_stdout() : std::fopen(path.c_str(), "wbe"));
  if (!file_) cannot_write(name_, what_, errno);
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
  if (error_ != 0) cannot_write(name_, what_, error_);
}

void StreamedFile::check(bool succeeded) {
  if (!succeeded && error_ == 0) error_ = errno;
}

}  // namespace hcasim::runner
