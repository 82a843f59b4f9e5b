#include "runner/exec/server.hpp"

#include <sys/prctl.h>

namespace hcasim::runner {
namespace {

using namespace std::chrono_literals;

/// While the model is busy, system calls wait no longer than this.
constexpr Time kCallInterval = 200 * kMicrosecond;
/// About what a firmware command takes. A real adapter has dealt with earlier doorbells by then.
constexpr int kStepsBeforeCall = 16;
/// For readers of sysfs whom the preloaded library does not see.
constexpr Time kSysfsInterval = kSecond;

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
                .before_call = [this] { finish_work_in_hand(); },
                .refresh_sysfs = [this] { refresh_sysfs(); }} {
  shim::UniqueFd listener = shim::listen_at(socket_name);
  if (!listener) throw std::system_error(errno, std::generic_category(), "cannot make a socket");
  listener_.emplace(poller, std::move(listener), [this] {
    if (shim::UniqueFd socket = shim::accept_from(listener_->fd()))
      clients_.emplace_back(services_, std::move(socket));
  });
  prctl(PR_SET_TIMERSLACK, 1000);
}

void Server::run(const std::function<bool()>& wanted) {
  while (wanted()) {
    const Time calls_are_due = pacer_.wall() + kCallInterval;
    bool busy = true;
    while (busy && pacer_.wall() < calls_are_due) busy = work();
    if (busy) {
      poller_.wait(0ns);
    } else {
      sleep();
    }
    poller_.dispatch();
    clients_.remove_if(std::mem_fn(&shim::Client::ended));
    if (sysfs_stale_since_ && pacer_.wall() - *sysfs_stale_since_ >= kSysfsInterval)
      refresh_sysfs();
  }
}

bool Server::work() {
  bool rung = false;
  for (shim::Client& client : clients_) rung |= client.collect_doorbells();
  if (rung) pacer_.note_activity();
  const bool never = false;
  const bool stepped = pacer_.step(never);
  if (stepped && !sysfs_stale_since_) sysfs_stale_since_ = pacer_.wall();
  return stepped;
}

void Server::finish_work_in_hand() {
  pacer_.note_activity();
  for (int step = 0; step < kStepsBeforeCall && work(); ++step) {
  }
}

bool Server::doorbell_waits() const {
  return std::ranges::any_of(clients_, &shim::Client::has_doorbells);
}

void Server::sleep() {
  std::optional<std::chrono::nanoseconds> limit = pacer_.time_to_next();
  if (sysfs_stale_since_ && !limit) limit = std::chrono::nanoseconds(kSysfsInterval / kNanosecond);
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
