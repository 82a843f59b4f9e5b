#pragma once

#include "rtl_bridge/peer/peer_driver.hpp"

namespace hcasim::rtl {

/// A host whose cable leads to a block instead of its adapter. The adapter stays as what the host's
/// software talks to. Its packets go nowhere, and it sees only the acknowledgements for the block,
/// from which it makes the completions of sends. Management datagrams are the exception.
class PeerHost final : Listener {
 public:
  /// `events` is the stream of the run.
  PeerHost(Placement placement, NodeId node, Station station, Neighbours neighbours,
           EventStream& events);

  /// For the host's adapter. All but its packets and DMA is passed on to the run's stream.
  const EventStream& adapter_events() const { return adapter_events_; }
  /// From now on the block is also told of QPs that send here without a QP on this host.
  void accept_any_caller();
  /// For each adapter of the testbed, before its cable is laid.
  void meet(NodeId node, Device& adapter);
  /// Gives what the block is to be made with.
  PeerSlot::Surroundings splice(LinkEnd& adapter, LinkEnd& fabric);
  /// The block must live as long as the adapters.
  void drive(PeerSlot& slot);
  LinkEnd& adapter_side() { return from_adapter_; }
  LinkEnd& fabric_side() { return from_fabric_; }

 private:
  /// Where one of the three neighbours sends to.
  struct End final : LinkEnd {
    End(PeerHost& end_host, bool (PeerHost::*end_take)(PacketPtr&, Arrival),
        void (PeerHost::*end_wake)())
        : host(end_host), take(end_take), wake(end_wake) {}
    bool offer(PacketPtr& packet, Arrival arrival) override {
      return (host.*take)(packet, arrival);
    }
    void resume() override { (host.*wake)(); }

    PeerHost& host;
    bool (PeerHost::*take)(PacketPtr&, Arrival);
    void (PeerHost::*wake)();
  };

  void on_event(const Event& event) override;
  void on_own_event(const Event& event);
  bool take_from_fabric(PacketPtr& packet, Arrival arrival);
  bool take_from_block(PacketPtr& packet, Arrival arrival);
  bool take_from_adapter(PacketPtr& packet, Arrival arrival);
  void resume_fabric() { fabric_->resume(); }
  void resume_senders();
  /// Drops the packet if the link is down.
  bool is_lost(PacketPtr& packet) const;
  void show_adapter(const Packet& acknowledgement, Arrival arrival);
  Device& own_adapter() const { return *devices_.at(node_); }
  Reporter reporter() const { return {own_adapter().scheduler(), events_, node_}; }

  struct Relay final : Listener {
    explicit Relay(PeerHost& relay_host) : host(relay_host) {}
    void on_event(const Event& event) override { host.on_own_event(event); }
    PeerHost& host;
  };

  Placement placement_;
  NodeId node_;
  Station station_;
  Neighbours neighbours_;
  EventStream& events_;
  EventStream adapter_events_;
  Relay relay_{*this};
  std::map<NodeId, Device*> devices_;

  End from_fabric_{*this, &PeerHost::take_from_fabric, &PeerHost::resume_senders};
  End from_block_{*this, &PeerHost::take_from_block, &PeerHost::resume_fabric};
  End from_adapter_{*this, &PeerHost::take_from_adapter, &PeerHost::resume_fabric};
  LinkEnd* adapter_ = nullptr;
  LinkEnd* fabric_ = nullptr;
  PeerSlot* slot_ = nullptr;
  std::optional<RegionMemory> memory_;
  std::optional<PeerDriver> driver_;
  /// The latest for each QP.
  std::map<Qpn, PacketPtr> acknowledgements_;
};

}  // namespace hcasim::rtl
