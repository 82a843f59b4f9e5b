#pragma once

#include "model/profile/profile.hpp"
#include "model/sim/reporter.hpp"
#include "model/wire/link.hpp"
#include "rtl_bridge/harness/harness.hpp"
#include "rtl_bridge/peer/host_frames.hpp"
#include "rtl_bridge/peer/script_player.hpp"

namespace hcasim::rtl {

class PeerScoreboard;

/// A Verilated NIC at the end of a cable, with a memory behind it.
class PeerSlot final : public Harness, public LinkEnd, AxiTarget {
 public:
  struct Surroundings {
    Station station;
    LinkEnd& cable;
    AxiTarget& memory;
    Neighbours neighbours;
    Reporter reporter;
    std::function<Qpn(const Packet&)> sender_of = [](const Packet& /*packet*/) { return Qpn{}; };
  };

  PeerSlot(const Placement& placement, Scheduler& scheduler, const AdapterProfile& profile,
           Surroundings around);
  ~PeerSlot() override;

  /// Plays that part of the mapping, before any frame that is still waiting.
  void tell(Occasion occasion, Facts facts);
  /// Resets the idle block. It must then know no connection and no region.
  void start_again();
  bool has_waiting_frames() const { return !waiting_.empty(); }

  /// If it returns false, `resume` is later called on the cable.
  bool ask_for_room();
  bool offer(PacketPtr& packet, Arrival arrival) override;
  void resume() override;

 private:
  struct Waiting {
    PacketPtr packet;
    Time due = 0;
  };

  bool drive() override;
  void sample() override;
  void check_done() override;
  bool read(uint64_t address, uint64_t user, Bytes bytes) override;
  bool write(uint64_t address, uint64_t user, ConstBytes bytes) override;

  /// For a frame that hcasim has made in another host's name.
  void give(std::vector<uint8_t> frame);
  void start_next_frame();
  void take_frame();
  void report_sent(const Packet& packet) const;

  Surroundings around_;
  PeerPorts ports_;
  ScriptPlayer player_;
  std::unique_ptr<PeerScoreboard> scoreboard_;

  Fifo<Waiting> waiting_;
  /// The bytes that may yet wait for the block. Then it holds back the link.
  int64_t room_;
  Fifo<std::vector<uint8_t>> given_;
  bool has_refused_ = false;
  std::vector<uint8_t> going_in_;

  std::vector<uint8_t> coming_out_;
  /// The cable has refused it.
  PacketPtr held_;
  Rate rate_;
  Time cable_latency_;
  Stage wire_;
};

}  // namespace hcasim::rtl
