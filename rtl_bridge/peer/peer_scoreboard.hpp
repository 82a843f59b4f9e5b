#pragma once

#include "rtl_bridge/peer/reference_responder.hpp"

namespace hcasim::rtl {

/// Compares what a peer does as a responder with what the model does. Connections may overtake
/// each other. Each method throws a Misbehaviour at a difference.
class PeerScoreboard {
 public:
  /// Unless `exact`, the block may leave out an ACK that a later reply covers, may add ACKs for
  /// requests that the model has taken, and chooses the header fields that the protocol leaves
  /// open.
  PeerScoreboard(const AdapterProfile& profile, Mac mac, AxiTarget& memory, bool exact)
      : model(profile, mac, memory), exact_(exact) {}

  void check_write(uint64_t address, ConstBytes bytes);
  void check_frame(const Packet& packet, ConstBytes frame);
  /// The block is idle.
  void check_done();

  ReferenceResponder model;

 private:
  /// Where it goes, and its PSN.
  using Ack = std::tuple<uint64_t, Qpn, uint32_t>;

  bool is_part_of_failed_write(uint64_t address, ConstBytes bytes) const;
  /// Returns whether that is all there is to check.
  bool drop_covered_acks(const Packet& reply);

  bool exact_;
  /// Those that the block may still send, even once the model has closed their connection.
  std::set<Ack> covered_acks_;
};

}  // namespace hcasim::rtl
