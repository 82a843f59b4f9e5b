#pragma once

#include "model/ethernet/steering.hpp"
#include "model/link/flow_control.hpp"
#include "model/pcie/payload_writes.hpp"
#include "model/port/addresses.hpp"
#include "model/port/counts.hpp"
#include "model/port/send_buffer.hpp"
#include "model/sim/delay_line.hpp"
#include "model/timing/engines.hpp"
#include "model/wire/link.hpp"

namespace hcasim {

class Port;

/// What lies above a port.
class PortClient : public FrameQueues {
 public:
  virtual void deliver(const Port& port, Qpn qpn, const Packet& packet) = 0;
  virtual void link_changed(const Port& port) = 0;
};

/// One of the adapter's ends of a cable: the send buffer, the wire's time, and the receive
/// pipeline. port_sending.cpp has the first two.
class Port final : public LinkEnd, FlowControl::Owner {
 public:
  using Ticket = SendBuffer::Ticket;

  Port(Scheduler& scheduler, const Reporter& reporter, const AdapterProfile& profile,
       Engines& timing, PayloadWrites& writes, PortClient& client, uint8_t number,
       const PortIdentity& identity);

  void connect(LinkEnd& peer) { peer_ = &peer; }
  /// Counted from 1.
  uint8_t number() const { return number_; }
  const PortIdentity& identity() const { return identity_; }
  bool is_ethernet() const { return identity_.link == LinkType::ethernet; }
  /// Bytes of payload that any packet may have.
  uint32_t active_mtu() const;
  double gbps() const { return cable_.gbps; }
  Lane lane_of(const Route& route) const { return flow_ ? flow_->lanes.lane_of(route) : 0; }
  bool has_cable() const { return has_cable_; }
  bool enabled() const { return enabled_; }
  bool up() const { return has_cable_ && enabled_; }
  /// It is up, and no subnet manager has taken it back to a state in which only its own packets
  /// pass.
  bool active() const { return up() && activated_; }
  /// Returns whether that changed anything.
  bool set_link(bool up) { return change(has_cable_, up); }
  void set_enabled(bool enabled) { change(enabled_, enabled); }
  void set_activated(bool activated) { change(activated_, activated); }
  void set_subnet_address(uint16_t lid, uint8_t lmc, uint64_t gid_prefix);
  /// A port of an adapter that has failed drops every packet, until it is reset.
  void halt() { halted_ = true; }
  /// Forgets what firmware has told it.
  void reset();

  /// Queues a packet that is complete at `ready`. One without a sender is never discarded.
  Ticket send(PacketPtr packet, Time ready, Arbiter::Sender* sender);
  bool has_left(Ticket ticket) const { return buffer_.has_left(ticket); }
  /// Its sender is told when that packet, which is in the buffer, has left.
  void report_departure(Ticket ticket) { buffer_.find(ticket).reported = true; }
  /// Takes the sender's packets out of the send buffer: all, or those before a PSN. Returns the
  /// ticket of its last one that stays, or 0.
  Ticket discard(const Arbiter::Sender& sender, std::optional<Psn> end = {});
  /// Sends an acknowledgement at `ready`, ahead of the queued packets.
  void send_urgent(PacketPtr packet, Time ready);
  /// The same, ahead also of acknowledgements that are not ready.
  void send_at_once(PacketPtr packet) { release_urgent(packet); }

  bool offer(PacketPtr& packet, Arrival arrival) override;
  void resume() override;
  /// While a packet is being received: the one behind it, if that is on its way in already.
  const Packet* next_inbound() const { return inbound_.empty() ? nullptr : inbound_.first().get(); }

  /// `counts`, with those of data, which the port keeps in bytes on the wire.
  PortCounts all_counts() const;

  Arbiter arbiter;
  Addresses addresses;
  Steering steering;
  PortCounts counts{};
  /// On Ethernet, without the FCS.
  uint32_t longest_frame;
  /// The numbers by which software knows QP0 and QP1.
  std::array<Qpn, 2> management_qps{};
  /// On a direct cable, where no switch can report a pause storm: who is at the other end.
  std::optional<FabricPort> far_host;

 private:
  bool carries(const Packet& packet) const {
    return up() && !halted_ && (activated_ || packet.transport.manages_subnet());
  }
  bool change(bool& condition, bool holds);
  void release_urgent(PacketPtr& slot);
  /// With lanes: fills in the fields that tell switches how to treat the packet.
  Lane classify(Packet& packet);
  void plan() override;
  /// With lanes: when the queue's first packet can leave, or kNever.
  Time next_departure(Lane queue);
  void plan_one_lane();
  void transmit();
  // Inlined, these would slow down the links that have no lanes.
  [[gnu::noinline]] Ticket send_in_lane(PacketPtr& packet, Time ready, Arbiter::Sender* sender);
  [[gnu::noinline]] void plan_lanes();
  [[gnu::noinline]] void transmit_lanes();
  void transmit_from(Lane queue);
  /// Returns false if the peer refuses the packet.
  bool launch(PacketPtr& packet, uint32_t wire_bytes, Lane queue, Lane lane);
  void note_refusal();
  void stalled(Lane lane) override;
  FabricPort id() const { return {.index = static_cast<uint16_t>(reporter_.node())}; }

  void take_in(PacketPtr packet, Arrival arrival) override;
  /// The receive buffer is full for `wait`. Returns as `offer` does.
  bool hold_off(PacketPtr& packet, Time wait);
  void overflow(const Packet& packet);
  void resume_peer();

  void enter_pipeline(PacketPtr packet, Time complete);
  void loop_back(PacketPtr packet, Time complete);
  void leave_pipeline(PacketPtr& slot);
  /// Turns a raw frame that is RoCE for this port into its packet.
  void recognise_roce(PacketPtr& frame) const;
  void receive(const Packet& packet);
  bool exceeds_mtu(const Packet& packet, uint32_t wire_bytes) const;
  void steer(const Packet& frame);
  void deliver_to_group(const Packet& packet);

  Scheduler& scheduler_;
  const Reporter& reporter_;
  const AdapterProfile& profile_;
  Engines& timing_;
  PayloadWrites& writes_;
  PortClient& client_;
  PortIdentity identity_;
  LinkEnd* peer_ = nullptr;
  Cable cable_;
  /// Null without lanes: then all is in lane 0, and a full buffer refuses what it is offered.
  std::unique_ptr<FlowControl> flow_;
  uint8_t number_;
  bool has_cable_ = true;
  bool enabled_ = true;
  bool activated_ = true;
  bool halted_ = false;

  Time wire_free_ = 0;
  bool refused_ = false;
  Timer timer_;
  Time refused_since_ = 0;
  Time waited_ = 0;
  uint64_t sent_bytes_ = 0;
  uint64_t received_bytes_ = 0;

  SendBuffer buffer_{arbiter};
  /// With lanes: the queues that may hold something.
  LaneSet used_ = 0;

  DelayLine<PacketPtr> inbound_;
  DelayLine<PacketPtr> held_urgent_;
  Timer drained_;
  Timer room_freed_;
  /// With lanes: the sizes of the packets that have come since the receive buffer filled.
  std::array<Fifo<uint32_t>, kLaneCount> backlog_;
};

/// An adapter's ports, in the order of their numbers.
class PortList : public std::vector<std::unique_ptr<Port>> {
 public:
  Port* find(uint32_t number) const { return number - 1 < size() ? at(number - 1).get() : nullptr; }
};

}  // namespace hcasim
