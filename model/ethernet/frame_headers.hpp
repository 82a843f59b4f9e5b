#pragma once

#include "firmware_if/formats/cqe.hpp"
#include "firmware_if/formats/flow.hpp"

namespace hcasim::ethernet {

inline constexpr size_t kAddressesSize = 12;
inline constexpr size_t kHeaderSize = 14;
inline constexpr size_t kTagSize = 4;
inline constexpr size_t kFcsSize = 4;
/// Without the FCS.
inline constexpr size_t kShortestFrame = 60;

/// A frame's place in a large send.
struct Segment {
  uint32_t index;
  /// Payload in the frames before it.
  uint32_t bytes_before;
  bool last;
};

/// The headers of a frame, as far as they are whole: Ethernet with one VLAN tag, IPv4 or IPv6
/// without extension headers, and TCP or UDP.
class FrameHeaders {
 public:
  /// The frame has at least `kShortestFrame` bytes, and outlives this.
  explicit FrameHeaders(Bytes frame);

  const FlowKey& key() const { return key_; }
  size_t ethernet_size() const { return kHeaderSize + (key_.tagged != 0 ? kTagSize : 0); }

  /// Verifies the checksums.
  FrameStatus status() const;
  /// Turns the headers of a large send into those of one frame, which has `size` bytes unpadded.
  void fit_to(const Segment& segment, size_t size);
  /// Each does nothing to a frame without that header.
  void fill_l3_checksum();
  void fill_l4_checksum();
  /// The frame has an IP header. Its checksum stays as right or as wrong as it was.
  void set_traffic_class(uint8_t traffic_class);

 private:
  void parse_ipv4(Bytes packet);
  void parse_ipv6(Bytes packet);
  void parse_l4();
  uint16_t l4_sum() const;

  Bytes frame_;
  FlowKey key_;
  FrameStatus::L3 l3_ = FrameStatus::L3::none;
  FrameStatus::L4 l4_ = FrameStatus::L4::none;
  bool fragment_ = false;
  Bytes ip_header_;
  /// As long as the IP header says, so without the frame's padding.
  Bytes ip_payload_;
};

}  // namespace hcasim::ethernet
