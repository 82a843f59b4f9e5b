#pragma once

#include <deque>
#include <set>

#include "model/device/device.hpp"
#include "rtl_bridge/harness/axi_memory.hpp"
#include "rtl_bridge/peer/facts.hpp"

namespace hcasim::rtl {

/// An adapter in a time of its own, with the regions and connections of a peer. It answers each
/// packet at once. It reads the peer's memory, but only notes what it would write there.
class ReferenceResponder final : HostBus, LinkEnd {
 public:
  struct Write {
    uint64_t address;
    std::vector<uint8_t> bytes;
  };

  ReferenceResponder(const AdapterProfile& profile, Mac mac, AxiTarget& memory);

  void tell(Occasion occasion, const Facts& facts);
  void forget_all();
  void receive(const Packet& packet);
  /// Whether a connection to that QP has taken the request with this PSN.
  bool has_taken(Mac remote, Qpn remote_qpn, Psn psn);

  // What it has done. Whoever checks takes them away.
  std::deque<Write> writes;
  std::deque<PacketPtr> replies;
  /// The payloads that memory has refused in part. The block may have stored the other parts.
  std::vector<Write> failed_writes;

 private:
  void connect(const Connection& connection);

  Answer read(Time time, BusAddress address, Bytes data) override;
  Answer write(Time time, BusAddress address, ConstBytes data) override;
  void interrupt(Time /*time*/, BusAddress /*address*/, ConstBytes /*message*/) override {}
  DmaWindow window_at(BusAddress /*address*/) override { return {}; }
  bool offer(PacketPtr& packet, Arrival arrival) override;
  void resume() override {}

  AxiTarget& memory_;
  std::set<KeyIndex> keys_;
  /// Where the packet in hand was refused, if it was.
  std::optional<uint64_t> refused_at_;
  Scheduler scheduler_;
  const EventStream no_listeners_;
  Device device_;
};

}  // namespace hcasim::rtl
