#pragma once

#include <array>

#include "firmware_if/numbers.hpp"
#include "model/sim/fifo.hpp"
#include "model/wire/lanes.hpp"

namespace hcasim {

/// Gives the QPs that have something to send a packet each in turn, while their lane of the port's
/// send buffer has room.
class Arbiter {
 public:
  /// A QP's requester, or its responder.
  class Sender {
   public:
    explicit Sender(Arbiter& arbiter) : arbiter_(arbiter) {}
    Sender(const Sender&) = delete;
    Sender& operator=(const Sender&) = delete;
    virtual ~Sender() {
      if (!waiting_) return;
      for (Line& line : arbiter_.lines_)
        line.senders.erase_if([this](const Sender* each) { return each == this; });
    }

    /// For the packets that it has asked the port to report.
    virtual void packet_left(Psn /*psn*/) {}

   protected:
    void ask_for_turn() {
      arbiter_.enlist(this);
      arbiter_.serve();
    }
    /// Before its first packet. From then on the port follows its packets.
    void start_in(Lane lane) { lane_ = lane; }

   private:
    friend class Arbiter;
    friend class SendBuffer;

    /// Does one packet's worth of work. Returns whether it wants another turn.
    virtual bool take_turn() = 0;

    Arbiter& arbiter_;
    bool waiting_ = false;
    Lane lane_ = 0;
    /// With lanes: the ticket of its newest packet.
    uint64_t newest_ = 0;
  };

  explicit Arbiter(uint32_t buffer_bytes) {
    for (Line& line : lines_) line.room = buffer_bytes;
  }

  /// Whose turn it is when there is room; null if none waits.
  const Sender* next(Lane lane) const {
    return lines_[lane].senders.empty() ? nullptr : lines_[lane].senders.front();
  }

  void take_room(Lane lane, uint32_t bytes) { lines_[lane].room -= bytes; }
  void free_room(Lane lane, uint32_t bytes) {
    lines_[lane].room += bytes;
    changed_ |= only(lane);
  }

  void serve() {
    if (std::exchange(serving_, true)) return;
    while (changed_ != 0) {
      const Lane lane = lowest(changed_);
      for (Line& line = lines_[lane]; !line.senders.empty() && line.room > 0;) {
        Sender* sender = line.senders.take();
        sender->waiting_ = false;
        if (sender->take_turn()) enlist(sender);
      }
      changed_ &= ~only(lane);
    }
    serving_ = false;
  }

 private:
  struct Line {
    /// The last packet may overfill the buffer.
    int64_t room = 0;
    Fifo<Sender*> senders;
  };

  void enlist(Sender* sender) {
    if (std::exchange(sender->waiting_, true)) return;
    lines_[sender->lane_].senders.push(sender);
    changed_ |= only(sender->lane_);
  }

  /// Those in which a sender may be able to take a turn.
  LaneSet changed_ = 0;
  bool serving_ = false;
  std::array<Line, kLaneCount> lines_;
};

}  // namespace hcasim
