#include "runner/exec/simulator.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <csignal>

#include "driver_shim/sysfs/attributes.hpp"
#include "runner/exec/members.hpp"
#include "runner/exec/reason_log.hpp"
#include "runner/exec/server.hpp"
#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

using shim::checked;
using shim::UniqueFd;

/// The command gets the terminal's signals, and the simulator has to outlast it. Returns a
/// descriptor that becomes readable if the simulator itself is asked to end.
UniqueFd leave_foreground() {
  setpgid(0, 0);
  prctl(PR_SET_NAME, "hcasim-fabric");
  for (const int number : {SIGHUP, SIGPIPE, SIGTTOU}) signal(number, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return UniqueFd(checked(signalfd(-1, &signals, SFD_CLOEXEC)));
}

/// A named fabric can outlast its first member, and whoever reads that one's output must not be
/// kept waiting for its end.
void let_go_of_streams() {
  const UniqueFd nothing(checked(open("/dev/null", O_RDWR | O_CLOEXEC)));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), stream);
}

Names names_of(const TestbedSpec& spec) {
  Names names;
  for (const HostSpec& host : spec.hosts) names.add_host(host.name);
  return names;
}

Welcome welcome_to(const TestbedSpec& spec, const std::string& sysfs) {
  Welcome welcome{.link = spec.link};
  spec.profile.name.copy(welcome.adapter.data(), welcome.adapter.size() - 1);
  sysfs.copy(welcome.sysfs.data(), welcome.sysfs.size() - 1);
  return welcome;
}

/// Throws if the simulator cannot start, and otherwise ends the process.
void simulate(const FabricSpec& fabric, const ExecOptions& options, const std::string& socket_name,
              UniqueFd listener, UniqueFd founder) {
  shim::Poller poller;
  bool terminated = false;
  const shim::Poller::Watch termination(poller, leave_foreground(), [&] { terminated = true; });
  shim::raise_descriptor_limit();

  TestbedSpec spec = fabric.testbed;
  const Names names = names_of(spec);
  EventStream events;
  Recording recording(options.traces,
                      {"", spec.profile.name, *spec.profile.family, spec.link, names}, events);
  FaultInjector injector(events, options.seed);
  if (!fabric.faults.empty()) injector.tap_cables(spec);
  Hardware hardware(spec, events);
  std::optional<shim::SysfsAttributes> sysfs(
      std::in_place, hardware.devices(), [](size_t) { return shim::SysfsAttributes::Counters{}; });
  Server server(poller, hardware, *sysfs, client_socket_of(socket_name));

  Members members(poller, welcome_to(spec, sysfs->root()), std::move(listener), std::move(founder));
  ReasonLog log(names,
                [&](const std::string& line) { members.print(line, Members::Topic::reason); });
  events.subscribe(log, kEventKinds<ReasonEvent>);
  bool succeeded = true;
  try {
    for (const auto& [fault, target] : fabric.faults) {
      injector.inject(fault, target, hardware.scheduler(),
                      target.host ? &hardware.adapter(*target.host) : nullptr);
    }
  } catch (...) {
    injector.detach();
    throw;
  }
  if (!options.fabric.empty()) let_go_of_streams();
  try {
    server.run([&] { return members.remain() && !terminated; });
    log.count_unshown();
    recording.finish();
  } catch (const std::exception& error) {
    members.print(fmt::format("hcasim: {}\n", error.what()), Members::Topic::failure);
    succeeded = false;
  }
  // The clients' objects need no teardown; they learn of the end from their sockets.
  server.stop_listening();
  sysfs.reset();
  if (!members.remain()) members.dismiss(succeeded);
  _exit(succeeded ? kAllHeld : kBadInput);
}

}  // namespace

void become_simulator(const FabricSpec& spec, const ExecOptions& options,
                      const std::string& socket_name, UniqueFd listener, UniqueFd founder) {
  try {
    simulate(spec, options, socket_name, std::move(listener), std::move(founder));
  } catch (const std::exception& error) {
    fmt::print(stderr, "hcasim: {}\n", error.what());
  }
  _exit(kBadInput);
}

}  // namespace hcasim::runner
