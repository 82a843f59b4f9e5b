#pragma once

#include "model/wire/lanes.hpp"
#include "model/wire/packet.hpp"

// What the two ends of a cable tell each other of their buffers. Each is a raw frame.
namespace hcasim {

/// IEEE 802.1Qbb.
struct PauseFrame {
  static constexpr uint64_t kDestination = 0x0180c2000001;
  static constexpr uint16_t kLongest = 0xffff;
  static constexpr uint32_t kQuantumBytes = 64;

  LaneSet lanes = 0;
  /// For how long each of those may not send. 0 ends a pause.
  std::array<uint16_t, kLaneCount> quanta{};
};

/// InfiniBand's flow control packet. It counts blocks, in 12 bits.
struct CreditPacket {
  static constexpr uint32_t kBlockBytes = 64;
  static constexpr uint16_t kMask = 0xfff;

  Lane lane = 0;
  /// FCTBS: all that its sender has sent on the lane.
  uint16_t sent = 0;
  /// FCCL: up to where the other end may send.
  uint16_t limit = 0;
};

inline bool is_link_frame(const Packet& packet) {
  return packet.is_frame() && (packet.route.link == LinkType::infiniband ||
                               packet.route.destination == PauseFrame::kDestination);
}

PacketPtr make_link_frame(const PauseFrame& pause, Mac source);
PacketPtr make_link_frame(const CreditPacket& credit);

/// The global pause of IEEE 802.3x counts for all priorities. Any other frame names none.
PauseFrame read_pause_frame(ConstBytes frame);
CreditPacket read_credit_packet(ConstBytes frame);

}  // namespace hcasim
