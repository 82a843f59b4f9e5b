#include "runner/batch/isolate.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>

#include "runner/batch/record.hpp"
#include "runner/output/streamed_file.hpp"

/// Only in the first stage of a profile-guided build.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __gcov_dump();

namespace hcasim::runner {
namespace {

constexpr size_t kMostOutput = 1 << 20;
constexpr size_t kLongestTranscript = 64 << 20;
constexpr std::chrono::seconds kQuietStart{1};
constexpr timespec kProgressInterval{.tv_nsec = 200'000'000};

int checked(int returned, const char* call) {
  if (returned < 0) throw std::system_error(errno, std::generic_category(), call);
  return returned;
}

/// Shared by parent and child. Unlike a pipe it never blocks, and it outlasts a crash.
class MemoryFile {
 public:
  MemoryFile() : fd(checked(memfd_create("hcasim", MFD_CLOEXEC), "memfd_create")) {}
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(fd); }

  size_t size() const { return lseek(fd, 0, SEEK_END); }
  void append(std::string_view text) const {
    while (!text.empty()) text.remove_prefix(checked(write(fd, text.data(), text.size()), "write"));
  }
  std::string read(size_t from = 0, size_t most = std::string::npos) const {
    std::string text(std::min(size() - from, most), '\0');
    text.resize(checked(pread(fd, text.data(), text.size(), from), "pread"));
    return text;
  }

  const int fd;
};

struct Unmap {
  void operator()(Progress* progress) const { munmap(progress, sizeof(Progress)); }
};

std::unique_ptr<Progress, Unmap> share_progress() {
  void* const memory =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "mmap");
  return std::unique_ptr<Progress, Unmap>(new (memory) Progress);
}

struct Child {
  size_t index = 0;
  pid_t parent = getpid();
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  MemoryFile result;
  MemoryFile output;
  MemoryFile transcript;
  /// Null if nobody watches.
  std::unique_ptr<Progress, Unmap> progress;
};

using Children = std::map<pid_t, std::unique_ptr<Child>>;

RunHooks hooks_for(const Child& child, bool verbose) {
  RunHooks hooks{.output = [&child](size_t from) { return child.output.read(from); },
                 .progress = child.progress.get()};
  if (!verbose) return hooks;
  hooks.narrate = [&child, length = size_t{0}](std::string_view lines) mutable {
    if (length > kLongestTranscript) return;
    length += lines.size();
    child.transcript.append(length > kLongestTranscript ? "(the rest is left out)\n" : lines);
  };
  return hooks;
}

/// Not SIGKILL, which would not wait until a golden trace is in its place.
void end_with_parent(pid_t parent) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) raise(SIGTERM);
}

[[noreturn]] void be_child(const Child& child, const Isolation& isolation,
                           const std::function<RunResult(size_t, RunHooks)>& work) noexcept {
  end_with_parent(child.parent);
  dup2(child.output.fd, STDOUT_FILENO);
  dup2(child.output.fd, STDERR_FILENO);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const auto microseconds = static_cast<long>(std::ceil(isolation.timeout_seconds * 1e6));
  const itimerval limit{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  std::signal(SIGALRM, SIG_DFL);
  StreamedFile::flush_all_on_fatal_signals();
  RunHooks hooks = hooks_for(child, isolation.verbose);
  hooks.restart_time_limit = [limit] { setitimer(ITIMER_REAL, &limit, nullptr); };
  hooks.restart_time_limit();
  child.result.append(pack(work(child.index, std::move(hooks))));
  if (__gcov_dump != nullptr) __gcov_dump();
  _exit(0);
}

RunResult result_of(const Child& child, int status, const Isolation& isolation) {
  if (WIFEXITED(status)) {
    if (WEXITSTATUS(status) == 0 && child.result.size() != 0) return unpack(child.result.read());
    return {Verdict::crashed, fmt::format("the run exited with status {}", WEXITSTATUS(status))};
  }
  if (WTERMSIG(status) == SIGALRM) {
    return {Verdict::timed_out, fmt::format("the run was stopped after {} s; --timeout allows more",
                                            isolation.timeout_seconds)};
  }
  if (WTERMSIG(status) == SIGKILL)
    return {Verdict::crashed, "the run was killed, perhaps by Linux for want of memory"};
  return {Verdict::crashed, fmt::format("the run died of signal {} ({})", WTERMSIG(status),
                                        strsignal(WTERMSIG(status)))};
}

/// Returns the child that has ended.
pid_t wait_for_one(const Children& running, const Isolation& isolation, int& status) {
  if (!isolation.on_progress) return checked(wait(&status), "wait");
  const Child& earliest = *std::ranges::min_element(running, {}, [](const auto& entry) {
                             return entry.second->index;
                           })->second;
  // Blocked, the signal is kept for sigtimedwait.
  sigset_t ended;
  sigset_t before;
  sigemptyset(&ended);
  sigaddset(&ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &ended, &before);
  pid_t pid = 0;
  while ((pid = checked(waitpid(-1, &status, WNOHANG), "wait")) == 0) {
    if (std::chrono::steady_clock::now() - earliest.start > kQuietStart) {
      isolation.on_progress(*earliest.progress);
    }
    sigtimedwait(&ended, nullptr, &kProgressInterval);
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void isolate(size_t count, const Isolation& isolation,
             const std::function<RunResult(size_t, RunHooks)>& work,
             const std::function<void(size_t, Outcome)>& done) {
  // Each child holds three descriptors, and a process commonly may have 1024.
  const unsigned parallel =
      std::min(isolation.parallel != 0 ? isolation.parallel : usable_cores(), 256U);
  std::signal(SIGCHLD, SIG_DFL);
  Children running;
  std::map<size_t, Outcome> finished;
  for (size_t started = 0, reported = 0; reported < count;) {
    for (; started < count && running.size() < parallel; ++started) {
      auto child = std::make_unique<Child>();
      child->index = started;
      if (isolation.on_progress) child->progress = share_progress();
      std::fflush(nullptr);
      const pid_t pid = checked(fork(), "fork");
      if (pid == 0) be_child(*child, isolation, work);
      running[pid] = std::move(child);
    }
    int status = 0;
    const auto ended = running.extract(wait_for_one(running, isolation, status));
    if (ended.empty()) continue;
    const Child& child = *ended.mapped();
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - child.start;
    finished[child.index] = {result_of(child, status, isolation), child.output.read(0, kMostOutput),
                             child.transcript.read(), wall.count()};
    if (isolation.fail_fast && finished[child.index].result.verdict > Verdict::skipped)
      count = started;
    for (; finished.contains(reported); ++reported) {
      done(reported, std::move(finished.extract(reported).mapped()));
    }
  }
}

}  // namespace hcasim::runner
