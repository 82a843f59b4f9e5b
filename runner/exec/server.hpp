#pragma once

#include <list>

#include "driver_shim/remote/client.hpp"
#include "driver_shim/sysfs/attributes.hpp"
#include "runner/exec/pacer.hpp"
#include "runner/testbed/hardware.hpp"

namespace hcasim::runner {

/// The simulator's one thread: it takes turns at the clients' doorbells, the model and the clients'
/// system calls, and sleeps when none has work.
class Server {
 public:
  Server(shim::Poller& poller, Hardware& hardware, shim::SysfsAttributes& sysfs,
         const std::string& socket_name);

  /// `wanted` is asked whenever the poller has been heard.
  void run(const std::function<bool()>& wanted);
  void stop_listening() { listener_.reset(); }

 private:
  /// Returns false if there was nothing to do.
  bool work();
  void finish_work_in_hand();
  bool doorbell_waits() const;
  void sleep();
  void refresh_sysfs();

  shim::Poller& poller_;
  shim::SysfsAttributes& sysfs_;
  Pacer pacer_;
  shim::ConnectionManager connections_;
  shim::Services services_;
  std::optional<shim::Poller::Watch> listener_;
  std::list<shim::Client> clients_;
  /// When sysfs was last brought up to date, if anything has happened since.
  std::optional<Time> sysfs_stale_since_;
};

}  // namespace hcasim::runner
