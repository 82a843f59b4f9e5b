#pragma once

#include "model/link/lane_scheduler.hpp"
#include "model/sim/delay_line.hpp"
#include "model/sim/reporter.hpp"
#include "model/wire/link.hpp"

namespace hcasim {

/// One end of a link that has lanes, in an adapter or a switch. It keeps the far end from sending
/// more than the buffer here holds, and obeys the far end in turn. Its frames take the wire's time.
class FlowControl {
 public:
  /// The port that it works for.
  class Owner {
   public:
    virtual ~Owner() = default;
    /// A packet has come. The owner asks `admit` for room.
    virtual void take_in(PacketPtr packet, Arrival arrival) = 0;
    /// A lane may send again, or there is a frame to send.
    virtual void plan() = 0;
    /// The lane has been stopped for `link.stall_warning_us`.
    virtual void stalled(Lane lane) = 0;
  };

  struct Wiring {
    Owner& owner;
    Scheduler& scheduler;
    const Reporter& reporter;
    const LinkProfile& profile;
    Cable cable;
    FabricPort port;
    Mac mac;
    /// From the wire to the buffer.
    Time delay = 0;
  };

  struct Counts {
    uint64_t pauses_sent = 0;
    uint64_t pauses_received = 0;
  };

  /// Null unless the profile asks for lanes.
  static std::unique_ptr<FlowControl> make(LinkType link, const Wiring& wiring);
  virtual ~FlowControl() = default;

  // Receiving. `limit` is how much the owner lets the lane hold at present.

  void receive(PacketPtr packet, Arrival arrival);
  /// Returns false if the packet must be dropped.
  virtual bool admit(Lane lane, uint32_t bytes, uint64_t limit) = 0;
  /// An admitted packet has left the buffer.
  virtual void release(Lane lane, uint32_t bytes, uint64_t limit) = 0;

  // Sending.

  LaneSet stopped() const { return stopped_; }
  /// Those of them that the owner has been told of.
  LaneSet stalled() const { return stopped_ & ~watched_; }
  /// A packet from the owner's `queue` has left in `lane`.
  void note_sent(Lane queue, Lane lane, uint32_t bytes) {
    lanes.note_sent(queue, bytes);
    spend(lane, bytes);
  }
  /// It goes before any packet.
  bool has_frame() const { return to_tell_ != 0 || refused_frame_; }
  /// The wire is free. Returns when it is free again, or nothing if `far_end` refuses the frame.
  std::optional<Time> send_frame(LinkEnd& far_end);

  const Counts& counts() const { return counts_; }
  /// For how long any lane has been stopped, in all.
  Time time_stopped() const;

  LaneScheduler lanes;

 protected:
  explicit FlowControl(const Wiring& wiring);

  Time now() const { return wiring_.scheduler.now(); }
  /// Waiting for news from the far end is no stall.
  Time stall_time() const {
    return from_ns(wiring_.profile.stall_warning_us * 1000) + 2 * wiring_.cable.latency;
  }
  void set_stopped(Lane lane, bool stopped);
  /// The far end must hear of these lanes.
  void tell(LaneSet news);

  const Wiring wiring_;
  Counts counts_;

 private:
  struct Incoming {
    PacketPtr packet;
    Arrival arrival;
  };

  /// Takes the lanes that the frame tells of out of `news`.
  virtual PacketPtr make_frame(LaneSet& news) = 0;
  virtual void spend(Lane /*lane*/, uint32_t /*bytes*/) {}
  virtual void obey(const Packet& frame) = 0;
  void deliver(Incoming& incoming);
  void watch();

  LaneSet stopped_ = 0;
  LaneSet to_tell_ = 0;
  /// Stopped, and not yet reported as stalled.
  LaneSet watched_ = 0;
  PacketPtr refused_frame_;
  DelayLine<Incoming> incoming_;
  std::array<Time, kLaneCount> stopped_since_{};
  Time any_stopped_since_ = 0;
  Time time_stopped_ = 0;
  Timer watchdog_;
};

std::unique_ptr<FlowControl> make_pause_frames(const FlowControl::Wiring& wiring);
std::unique_ptr<FlowControl> make_credits(const FlowControl::Wiring& wiring);

}  // namespace hcasim
