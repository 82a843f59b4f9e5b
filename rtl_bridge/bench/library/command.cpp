#include "rtl_bridge/bench/library/command.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "rtl_bridge/transactor/messages.hpp"

namespace hcasim::rtl::bench {
namespace {

using shim::UniqueFd;

int checked(int returned, const char* call) {
  if (returned < 0) throw std::system_error(errno, std::generic_category(), call);
  return returned;
}

std::string find_command() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&find_command), &library);
  std::error_code gone;
  return std::filesystem::canonical(library.dli_fname, gone).parent_path().parent_path() / "bin" /
         "hcasim";
}

/// At load time, since the library's name may be relative to a folder that the simulator leaves.
const std::string kCommand = find_command();

/// So that placing the child's descriptors overwrites neither.
UniqueFd out_of_the_way(const UniqueFd& file) {
  return UniqueFd(checked(fcntl(file.get(), F_DUPFD_CLOEXEC, Command::kSocket + 1), "fcntl"));
}

pid_t spawn(std::vector<std::string> words, const UniqueFd& socket, const UniqueFd& output) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket.get(), Command::kSocket);
  posix_spawn_file_actions_addclosefrom_np(&files, Command::kSocket + 1);
  // A process group of its own, since Ctrl-C may only be meant to bring up the simulator's prompt.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  return child;
}

}  // namespace

Command::Command(std::vector<std::string> arguments)
    : output_(out_of_the_way(UniqueFd(checked(memfd_create("hcasim", MFD_CLOEXEC), "memfd")))) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  const UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  socket_ = out_of_the_way(ours);
  arguments.insert(arguments.begin(), kCommand);
  process_ = spawn(std::move(arguments), out_of_the_way(theirs), output_);
}

void Command::wait() {
  if (process_ == 0) return;
  shutdown(socket(), SHUT_WR);
  while (receive_message(socket())) continue;
  // The simulator may have reaped it, so no verdict rests on this.
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
  process_ = 0;
}

std::string Command::printed() const {
  std::string text(lseek(output_.get(), 0, SEEK_END), '\0');
  text.resize(checked(pread(output_.get(), text.data(), text.size(), 0), "pread"));
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace hcasim::rtl::bench
