#pragma once

#include <set>

#include "model/device/device.hpp"
#include "rtl_bridge/peer/peer_slot.hpp"
#include "rtl_bridge/peer/region_memory.hpp"

namespace hcasim::rtl {

/// Tells a peer of the verbs objects that its host's software makes. The host's adapter keeps
/// those objects, but is not on the wire.
class PeerDriver {
 public:
  /// `decline` is told why the block cannot take part in the run.
  PeerDriver(const Mapping& mapping, Device& adapter, RegionMemory& memory, PeerSlot& slot,
             std::function<void(const std::string&)> decline);

  void on_state(const QpStateEvent& change);
  void forget_destroyed_qps();
  void on_wqe(const WqeEvent& taken);
  /// A QP of another host is ready. If it sends to a QP that this host's software has not made,
  /// the block is told of the connection all the same.
  void on_remote_ready(Device& remote, Qpn qpn);

  /// Readies a packet from the wire for the block. Returns false if the block cannot have it.
  bool admit(Packet& packet);
  /// The host's QP that a packet of the block comes from, or 0.
  Qpn sender_of(const Packet& packet) const;

 private:
  /// The lowest numbers that are free in one of the block's tables.
  class Places {
   public:
    uint32_t take() { return freed_.empty() ? next_++ : freed_.extract(freed_.begin()).value(); }
    void free(uint32_t place) { freed_.insert(place); }

   private:
    uint32_t next_ = 0;
    std::set<uint32_t> freed_;
  };

  void on_key(KeyIndex index);
  void connect(Qpn qpn, const Route& route, const QpContext& context);
  void disconnect(Qpn qpn);
  void tell(Occasion occasion, Qpn qpn, const SendRequest& request = {});
  bool require(PeerFeature feature);

  const Mapping& mapping_;
  Device& adapter_;
  RegionMemory& memory_;
  PeerSlot& slot_;
  std::function<void(const std::string&)> decline_;
  /// By the number that the other end sends to.
  std::map<Qpn, Connection> connections_;
  /// Those that the host's software has made.
  std::set<Qpn> verbs_qps_;
  Places connection_places_;
  Places region_places_;
};

}  // namespace hcasim::rtl
