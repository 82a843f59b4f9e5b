#pragma once

#include <map>
#include <random>

#include "model/sim/events.hpp"
#include "model/wire/packet.hpp"
#include "runner/faults/fault_watch.hpp"

namespace hcasim::runner {

/// Decides what happens to each packet, for all cables.
class PacketFaults : public Listener {
 public:
  struct Fate {
    bool dropped = false;
    bool duplicated = false;
    bool corrupted = false;
    Time delay = 0;
  };

  /// A packet's way through a cable.
  struct Passage {
    NodeId host;
    FaultSpec::Direction direction;
    /// The other end is an RTL block, so this cable stands for that end's too.
    bool ends_at_block = false;
  };

  PacketFaults(EventStream& events, uint64_t seed) : events_(events), random_(seed) {}

  /// From `start` on, in one host's cable or in all.
  /// The tally must outlive the rule.
  void add(FaultTally& tally, std::optional<NodeId> host, Time start);
  /// Drops the faults that can hit no more, and counts the others.
  size_t prune(Time now);
  Fate fate_of(const Packet& packet, Passage passage, Time now);
  /// Whether there is no fault to meet. If so, it notes that a packet has passed.
  bool wave_through() {
    saw_packets_ |= watches_.empty();
    return watches_.empty();
  }
  bool saw_packets() const { return saw_packets_; }
  /// Until a packet reaches a cable, it watches where the adapters' packets go instead.
  bool looped_back() const { return looped_back_; }
  bool sent_out() const { return sent_out_; }
  /// The tallies lag behind until this is called.
  void update_tallies();
  void clear();
  void on_event(const Event& event) override;

 private:
  /// In one host's cable, or in all.
  using Way = std::pair<std::optional<NodeId>, FaultSpec::Direction>;

  void gather(const Way& way, const Packet& packet, Time now);
  void stop_watching();
  bool try_to_hit(FaultRule& rule);
  /// In [0, 1). The standard's distributions differ between libraries; its engines do not.
  double draw() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  EventStream& events_;
  std::mt19937_64 random_;
  /// By their way, and then by the types of packet that they name.
  std::map<Way, std::map<uint32_t, FaultWatch>> watches_;
  uint64_t injected_ = 0;
  /// Those that may hit the packet in hand.
  std::vector<FaultRule*> due_;
  std::vector<FaultTally*> hitters_;
  bool saw_packets_ = false;
  bool watching_ = false;
  bool looped_back_ = false;
  bool sent_out_ = false;
};

}  // namespace hcasim::runner
