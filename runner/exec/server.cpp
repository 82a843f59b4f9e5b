#include "runner/exec/server.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

namespace hcasim::runner {
namespace {

using namespace std::chrono_literals;

/// While the model is busy, system calls wait no longer than this.
constexpr Time kCallInterval = 200 * kMicrosecond;
/// Between looks for doorbells that no call tells of. They grow rarer while none comes.
constexpr Time kShortestWatch = 20 * kMicrosecond;
constexpr Time kLongestWatch = 2 * kMillisecond;
/// About what a firmware command takes. A real adapter has dealt with earlier doorbells by then.
constexpr int kStepsBeforeCall = 16;
/// For readers of sysfs whom the preloaded library does not see.
constexpr Time kSysfsInterval = kSecond;
constexpr std::chrono::nanoseconds kSysfsSleep{kSysfsInterval / kNanosecond};
/// What a busy model has written waits for no more than this many steps.
constexpr int kStepsPerTurn = 8;
/// A doorbell that comes this soon is cheaper to spin for than to be woken by. But the program that
/// would ring may need this very core, so spinning is tried ever more seldom while it fails.
constexpr auto kSpin = 30us;
constexpr uint32_t kMaxBackoff = 1000;

/// With a short time slice, Linux 6.12 and later let a waking simulator take the core from a
/// program that spins. Older kernels ignore it.
void ask_to_be_woken_promptly() {
  struct {
    uint32_t size = sizeof *this;
    uint32_t policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t slice_ns = 100'000;
    std::array<uint64_t, 2> for_deadlines{};
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
  prctl(PR_SET_TIMERSLACK, 1000);
}

}  // namespace

Server::Server(shim::Poller& poller, Hardware& hardware, shim::SysfsAttributes& sysfs,
               const std::string& socket_name)
    : poller_(poller),
      sysfs_(sysfs),
      pacer_(hardware.scheduler()),
      connections_(poller, hardware.devices()),
      services_{.poller = poller,
                .devices = hardware.devices(),
                .connections = connections_,
                .processes = processes_,
                .before_call =
                    [this] {
                      pacer_.note_activity();
                      work(kStepsBeforeCall);
                    },
                .refresh_sysfs = [this] { refresh_sysfs(); }} {
  shim::UniqueFd listener = shim::listen_at(socket_name);
  if (!listener) throw std::system_error(errno, std::generic_category(), "cannot make a socket");
  listener_.emplace(poller, std::move(listener), [this] {
    if (shim::UniqueFd socket = shim::accept_from(listener_->fd()))
      clients_.emplace_back(services_, std::move(socket));
  });
  ask_to_be_woken_promptly();
}

void Server::run(const std::function<bool()>& wanted) {
  while (wanted()) {
    if (work(kStepsPerTurn) || spin_for_doorbell()) {
      if (pacer_.wall() - last_look_at_calls_ < kCallInterval) continue;
      poller_.wait(0ns);
    } else {
      sleep();
    }
    last_look_at_calls_ = pacer_.wall();
    poller_.dispatch();
    clients_.remove_if(std::mem_fn(&shim::Client::ended));
    if (sysfs_stale_since_ && pacer_.wall() - *sysfs_stale_since_ >= kSysfsInterval)
      refresh_sysfs();
  }
}

bool Server::work(int steps) {
  for (; steps != 0; --steps) {
    bool rung = false;
    for (shim::Client& client : clients_) rung |= client.collect_doorbells();
    if (rung) pacer_.note_activity();
    if (!pacer_.step()) break;
    if (!sysfs_stale_since_) sysfs_stale_since_ = pacer_.wall();
    // What has been completed goes out before any new request is taken up.
    if (!pacer_.has_work()) processes_.settle();
  }
  processes_.settle();
  return steps == 0;
}

bool Server::doorbell_waits() const {
  return std::ranges::any_of(clients_, &shim::Client::has_doorbells);
}

bool Server::spin_for_doorbell() {
  if (sleeps_before_spin_ != 0) {
    --sleeps_before_spin_;
    return false;
  }
  const Pacer::Clock::time_point end = Pacer::Clock::now() + kSpin;
  while (!doorbell_waits() && Pacer::Clock::now() < end) {
  }
  pacer_.catch_up();
  const bool came = doorbell_waits();
  backoff_ = came ? backoff_ / 2 : std::min(4 * backoff_ + 1, kMaxBackoff);
  sleeps_before_spin_ = came ? 0 : backoff_;
  return came;
}

void Server::sleep() {
  std::optional<std::chrono::nanoseconds> limit = pacer_.time_to_next();
  if (sysfs_stale_since_)
    limit = std::min<std::chrono::nanoseconds>(limit.value_or(kSysfsSleep), kSysfsSleep);
  if (std::ranges::any_of(clients_, &shim::Client::is_watched)) {
    const std::chrono::nanoseconds nap(
        std::clamp(pacer_.silence() / 8, kShortestWatch, kLongestWatch) / kNanosecond);
    limit = std::min(limit.value_or(nap), nap);
  }
  for (shim::Client& client : clients_) client.set_simulator_sleeps(true);
  poller_.wait(doorbell_waits() ? 0ns : limit);
  for (shim::Client& client : clients_) client.set_simulator_sleeps(false);
  pacer_.catch_up();
}

void Server::refresh_sysfs() {
  sysfs_stale_since_.reset();
  // The folder is the user's, who may have removed it or filled its disk.
  shim::errno_of([this] { sysfs_.refresh(); });
}

}  // namespace hcasim::runner
