#pragma once

#include "model/port/arbiter.hpp"
#include "model/sim/time.hpp"
#include "model/wire/packet.hpp"

namespace hcasim {

/// The packets that wait for a port's wire, in a queue for each lane.
class SendBuffer {
 public:
  /// Names a packet and its queue. Later packets have higher ones.
  using Ticket = uint64_t;

  struct Queued {
    PacketPtr packet;
    Time ready = 0;
    Ticket ticket = 0;
    Arbiter::Sender* sender = nullptr;
    uint32_t wire_bytes = 0;
    /// On the wire. It need not be that of its queue.
    Lane lane = 0;
    bool reported = false;
  };

  struct Queue {
    Fifo<Queued> packets;
    /// These go first.
    Fifo<PacketPtr> urgent;

    Time ready_at() const {
      if (!urgent.empty()) return 0;
      return packets.empty() ? kNever : packets.front().ready;
    }
  };

  explicit SendBuffer(Arbiter& arbiter) : arbiter_(arbiter) {}

  Queue& operator[](Lane lane) { return queues_[lane]; }

  Ticket add(Lane queue, Lane lane, PacketPtr packet, Time ready, Arbiter::Sender* sender) {
    const uint32_t wire_bytes = packet->wire_bytes();
    arbiter_.take_room(queue, wire_bytes);
    const Ticket ticket = (serial_ += kLaneCount) + queue;
    queues_[queue].packets.push({std::move(packet), ready, ticket, sender, wire_bytes, lane});
    return ticket;
  }

  /// The queue for a sender's next packet. A datagram QP may change lanes with each, but its
  /// packets leave in order: it changes queues only when it has none here.
  Lane queue_for(Arbiter::Sender& sender, Lane lane) const {
    if (has_left(sender.newest_)) sender.lane_ = lane;
    sender.newest_ = serial_ + kLaneCount + sender.lane_;
    return sender.lane_;
  }

  bool has_left(Ticket ticket) const {
    const Fifo<Queued>& packets = queues_[ticket % kLaneCount].packets;
    return packets.empty() || packets.front().ticket > ticket;
  }

  /// The packet is in the buffer.
  Queued& find(Ticket ticket) {
    Fifo<Queued>& packets = queues_[ticket % kLaneCount].packets;
    size_t position = packets.size() - 1;
    while (packets[position].ticket != ticket) --position;
    return packets[position];
  }

  struct Discarded {
    bool any = false;
    /// The sender's last packet that stays, or 0.
    Ticket last_kept = 0;
  };
  /// Takes out the sender's packets: all, or those before a PSN.
  Discarded discard(const Arbiter::Sender& sender, std::optional<Psn> end) {
    Discarded result;
    queues_[sender.lane_].packets.erase_if([&](const Queued& queued) {
      if (queued.sender != &sender) return false;
      if (end && queued.packet->transport.psn - *end >= 0) {
        result.last_kept = queued.ticket;
        return false;
      }
      arbiter_.free_room(sender.lane_, queued.wire_bytes);
      return result.any = true;
    });
    return result;
  }

 private:
  Arbiter& arbiter_;
  Ticket serial_ = 0;
  std::array<Queue, kLaneCount> queues_;
};

}  // namespace hcasim
