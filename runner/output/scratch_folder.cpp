#include "runner/output/scratch_folder.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver_shim/held_signals.hpp"
#include "runner/output/streamed_file.hpp"

namespace hcasim::runner {

ScratchFolder::ScratchFolder() {
  // The sweeper keeps them blocked, and so outlives a signal to the whole process group.
  const shim::HeldSignals held;
  const char* parent = std::getenv("TMPDIR");
  const std::filesystem::path folder = parent != nullptr && *parent != '\0' ? parent : "/tmp";
  std::string pattern = folder / "hcasim-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    cannot_write(folder, "temporary files (TMPDIR chooses their place)", errno);
  }
  path_ = pattern;
  if (pipe2(pipe_.data(), O_CLOEXEC) == 0) sweeper_ = fork();
  if (sweeper_ == 0) be_sweeper();
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  if (sweeper_ > 0 && write(pipe_[1], "", 1) == 1) waitpid(sweeper_, nullptr, 0);
  for (const int end : pipe_) close(end);
}

void ScratchFolder::be_sweeper() const {
  dup2(pipe_[0], STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  std::error_code ignored;
  if (char byte = 0; read(STDIN_FILENO, &byte, 1) == 0) std::filesystem::remove_all(path_, ignored);
  _exit(0);
}

}  // namespace hcasim::runner
