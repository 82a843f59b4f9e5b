#pragma once

#include <deque>
#include <map>

#include "model/fabric/fabric_rules.hpp"
#include "model/fabric/switch_counts.hpp"
#include "model/link/flow_control.hpp"
#include "model/wire/link_socket.hpp"

namespace hcasim {

/// A port of a switch. A packet waits at its output, in its lane's order of arrival, and counts
/// against the port that it came in by; so inputs that want one output get equal shares of it.
class alignas(64) SwitchPort final : public LinkEnd, FlowControl::Owner {
 public:
  /// The switch.
  class Crossbar {
   public:
    virtual ~Crossbar() = default;
    /// Calls `enqueue` on the packet's outputs.
    virtual void forward(SwitchPort& input, PacketPtr packet, Arrival arrival) = 0;
    /// The far end of the output has held the lane up for too long.
    virtual void stalled(const SwitchPort& output, Lane lane) = 0;
    virtual const std::deque<SwitchPort>& ports() const = 0;

    /// With lanes: what all ports hold.
    uint64_t buffered_bytes = 0;
  };

  SwitchPort(Crossbar& owner, FabricRules& rules, FabricPort id, const Cable& cable);

  bool offer(PacketPtr& packet, Arrival arrival) override;
  void resume() override;
  /// `arrival` is at the input.
  void enqueue(SwitchPort& input, PacketPtr packet, Arrival arrival);

  FabricPort id() const { return counts_.port; }
  const Crossbar& owner() const { return owner_; }
  uint64_t queued_bytes() const;
  SwitchCounts counts() const;
  bool is_stopped(Lane lane) const { return flow_ && contains(flow_->stopped(), lane); }
  bool is_stalled(Lane lane) const { return flow_ && contains(flow_->stalled(), lane); }
  /// Whether the far end holds up a packet that came in by `input`.
  bool holds_up(const SwitchPort& input, Lane lane) const;

 private:
  struct Waiting {
    PacketPtr packet;
    Time ready = 0;
    SwitchPort* input = nullptr;
    uint32_t bytes = 0;
    /// Its input's number for it.
    uint32_t serial = 0;
  };
  struct Queue {
    Fifo<Waiting> waiting;
    uint64_t bytes = 0;
  };

  void take_in(PacketPtr packet, Arrival arrival) override;
  void stalled(Lane lane) override { owner_.stalled(*this, lane); }
  /// How much one lane of this input may hold.
  uint64_t limit() const;
  void discard(const Packet& packet);
  void release(Lane lane, uint32_t bytes);
  /// A copy of a packet that came in here has left. Returns whether it was the last.
  bool finish_copy(uint32_t serial);

  Time ready_time(Arrival arrival, uint32_t bytes) const;
  void plan() override;
  void plan_one_lane();
  void transmit();
  template <bool kLanes>
  void add(Lane lane, SwitchPort& input, PacketPtr& packet, Arrival arrival);
  // Inlined, these would slow down the links that have no lanes.
  /// `offer` with lanes, or with a full buffer.
  [[gnu::noinline]] bool control_flow(PacketPtr& packet, Arrival arrival);
  [[gnu::noinline]] void add_to_lane(SwitchPort& input, PacketPtr& packet, Arrival arrival);
  [[gnu::noinline]] void plan_lanes();
  [[gnu::noinline]] void transmit_lanes();
  /// The lanes that have a packet and may send it.
  LaneSet open_lanes() const { return occupied_ & ~flow_->stopped(); }
  template <bool kLanes>
  void send(Lane lane);
  void mark(Packet& packet, uint64_t queued_behind);
  void set_refused(bool refused);

  Crossbar& owner_;
  FabricRules& rules_;
  /// Null without lanes: then all is in lane 0, and a full input refuses what it is offered.
  std::unique_ptr<FlowControl> flow_;
  uint32_t buffered_bytes_ = 0;
  uint32_t serial_ = 0;
  bool refused_input_ = false;
  bool refused_output_ = false;
  LaneSet occupied_ = 0;
  Time wire_free_ = 0;
  Cable cable_;
  /// Its rate over that of an adapter. Thresholds grow with it.
  double scale_;
  Time refused_since_ = 0;
  Time waited_ = 0;
  SwitchCounts counts_;
  Timer timer_;
  std::array<Queue, kLaneCount> queues_;
  /// With lanes, a flooded packet takes room once, until its last copy has left. These count the
  /// copies of the packet in hand, and by serial those of earlier floods.
  uint32_t copies_ = 0;
  std::map<uint32_t, uint32_t> floods_;

 public:
  // Last, since it is large and only its start is used for each packet.
  LinkSocket socket;
};

}  // namespace hcasim
