#pragma once

#include <map>

#include "runner/trace/base/recorder.hpp"
#include "runner/trace/report/time_series.hpp"

namespace hcasim::runner {

/// Gathers the rates of flows, the depths of the switches' queues and the pauses, over time.
class FabricHistory {
 public:
  static constexpr EventKinds kKinds =
      kEventKinds<PacketEvent, QueueEvent, PauseEvent, ReasonEvent>;

  explicit FabricHistory(const Subject& subject) : subject_(subject) {}

  void on_event(const Event& event);
  /// An object for page/fabric.js, with the `most` largest series of each kind. Call it once.
  std::string json(size_t most);

 private:
  /// The payload that one QP sends, in Gb/s.
  struct Flow {
    TimeSeries series;
    uint64_t packets = 0;
    /// The link address that all of them went to.
    std::optional<uint64_t> destination;
  };
  /// A quantity that stays as it is until the next event.
  struct Level {
    TimeSeries series;
    Time since = 0;
    double value = 0;

    void set(Time time, double to) {
      series.add(std::exchange(since, time), time, std::exchange(value, to));
    }
  };
  using Sender = std::pair<NodeId, Qpn>;
  using PortLane = std::pair<FabricPort, uint8_t>;

  void add_packet(const Event& event, const PacketEvent& seen);
  std::string flow_name(Sender sender) const;
  std::string lane_name(PortLane lane) const;

  Subject subject_;
  Time end_ = 0;
  std::map<Sender, Flow> flows_;
  std::map<uint64_t, NodeId> hosts_by_address_;
  std::map<PortLane, Level> queues_;
  std::map<PortLane, Level> pauses_;
  /// The first pause storms and deadlocks, as JSON.
  std::vector<std::string> stalls_;
};

}  // namespace hcasim::runner
