#pragma once

#include "driver_shim/direct/devx_objects.hpp"
#include "driver_shim/event_counter.hpp"
#include "driver_shim/host/socket_pair.hpp"
#include "driver_shim/uverbs/request.hpp"

namespace hcasim::shim {

/// A context's DEVX event channels, and what each has subscribed to.
class DevxEvents {
 public:
  explicit DevxEvents(Process& process) : process_(process) {}

  void create_channel(Request& request);
  /// `object` is null for events about the port.
  void subscribe(const Request& request, const DevxObject* object);
  void unsubscribe(const DevxObject& object) { subscriptions_.erase(object.name); }
  void deliver(const Eqe& eqe);

 private:
  struct Channel {
    SocketPair socket;
    /// An event is then just its cookie.
    bool omits_data;
  };
  struct Subscription {
    EventType type;
    std::weak_ptr<Channel> channel;
    uint64_t cookie;
    /// If set, it is signalled instead of the channel.
    std::shared_ptr<EventCounter> counter;
  };

  Process& process_;
  /// By their descriptor in the process. One that it has closed goes when the number is used again.
  std::map<int, std::shared_ptr<Channel>> channels_;
  std::multimap<FirmwareName, Subscription> subscriptions_;
};

}  // namespace hcasim::shim
