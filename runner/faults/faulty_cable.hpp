#pragma once

#include <deque>
#include <map>

#include "runner/faults/packet_faults.hpp"
#include "runner/testbed/testbed.hpp"

namespace hcasim::runner {

/// One host's cable, with its packets at the mercy of PacketFaults.
class FaultyCable : public CableTap {
 public:
  /// An RTL block has a stretch of cable on either side. Each packet meets the faults in one of
  /// them: on its way out of the block if the block made it, and otherwise as this says.
  struct Stretch {
    bool outbound = true;
    bool inbound = true;
    /// It lies between the adapter and a block.
    bool ends_at_block = false;
  };

  FaultyCable(PacketFaults& faults, NodeId host) : faults_(faults), host_(host) {}
  FaultyCable(PacketFaults& faults, NodeId host, Stretch stretch)
      : faults_(faults), host_(host), stretch_(stretch) {}

  Ends splice(Scheduler& scheduler, LinkEnd& adapter, LinkEnd& fabric) override;
  /// Lets go of the scheduler, which ends before the tap does.
  void unplug();

 private:
  /// Carries the packets that one side sends to the other.
  class Lane : public LinkEnd {
   public:
    Lane(FaultyCable& cable, FaultSpec::Direction direction, Scheduler& scheduler, LinkEnd& from,
         LinkEnd& to);

    bool offer(PacketPtr& packet, Arrival arrival) override;
    /// The side that sends into this lane has room again for the opposite lane's packets.
    void resume() override;

   private:
    struct Passing {
      PacketPtr packet;
      Arrival arrival;
    };

    bool exposes(const Packet& packet) const;
    void send(Passing passing, Time delay);
    void release_delayed();
    void drain();

    FaultyCable& cable_;
    FaultSpec::Direction direction_;
    Scheduler& scheduler_;
    LinkEnd& from_;
    LinkEnd& to_;
    Timer timer_;
    std::multimap<Time, Passing> delayed_;
    std::deque<Passing> ready_;
    /// `to_` has refused a packet; `from_` has been refused one.
    bool blocked_ = false;
    bool owes_resume_ = false;
  };

  PacketFaults& faults_;
  NodeId host_;
  Stretch stretch_;
  std::optional<Lane> outbound_;
  std::optional<Lane> inbound_;
};

}  // namespace hcasim::runner
