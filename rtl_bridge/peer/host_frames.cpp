#include "rtl_bridge/peer/host_frames.hpp"

#include "model/ethernet/frame_headers.hpp"

namespace hcasim::rtl {
namespace {

using namespace ethernet;

std::vector<uint8_t> padded(ConstBytes frame) {
  std::vector<uint8_t> copy(std::max(frame.size(), kShortestFrame));
  std::ranges::copy(frame, copy.begin());
  return copy;
}

/// RFC 826, for Ethernet and IPv4. The offsets count from the Ethertype.
namespace arp {
constexpr Field kKind = be64(0);
constexpr uint64_t kEthernetAndIpv4 = 0x0806'0001'0800'0604;
constexpr Field kOperation = be16(8);
constexpr Field kSenderMac = be48(10);
constexpr Field kSenderIp = be32(16);
constexpr Field kTargetMac = be48(20);
constexpr Field kTargetIp = be32(26);
constexpr uint16_t kRequest = 1;
constexpr uint16_t kReply = 2;
}  // namespace arp

}  // namespace

std::vector<uint8_t> answer_arp(ConstBytes frame, const Neighbours& neighbours) {
  using namespace arp;
  std::vector<uint8_t> reply = padded(frame);
  const Bytes message = Bytes(reply).subspan(FrameHeaders(reply).ethernet_size() - 2);
  if (kKind.get(message) != kEthernetAndIpv4 || kOperation.get(message) != kRequest) return {};
  const Station asker{kSenderMac.get<Mac>(message), kSenderIp.get<uint32_t>(message)};
  const auto wanted = kTargetIp.get<uint32_t>(message);
  const std::optional<Mac> owner = neighbours(wanted);
  if (!owner) return {};
  be48(0).set(reply, asker.mac);
  be48(6).set(reply, *owner);
  kOperation.set(message, kReply);
  kSenderMac.set(message, *owner);
  kSenderIp.set(message, wanted);
  kTargetMac.set(message, asker.mac);
  kTargetIp.set(message, asker.ip);
  return reply;
}

std::vector<uint8_t> udp_frame(Station from, Station to, uint16_t port, ConstBytes data) {
  constexpr size_t kIpSize = 20;
  constexpr size_t kUdpSize = 8;
  constexpr uint8_t kTimeToLive = 64;
  std::vector<uint8_t> frame(
      std::max(kHeaderSize + kIpSize + kUdpSize + data.size(), kShortestFrame));
  be48(0).set(frame, to.mac);
  be48(6).set(frame, from.mac);
  be16(kAddressesSize).set(frame, kIpv4Ethertype);

  const Bytes ip = Bytes(frame).subspan(kHeaderSize);
  be8(0).set(ip, 0x45);  // version 4, no options
  be16(2).set(ip, kIpSize + kUdpSize + data.size());
  be8(8).set(ip, kTimeToLive);
  be8(9).set(ip, kUdpProtocol);
  be32(12).set(ip, from.ip);
  be32(16).set(ip, to.ip);

  const Bytes udp = ip.subspan(kIpSize);
  be16(0).set(udp, port);
  be16(2).set(udp, port);
  be16(4).set(udp, kUdpSize + data.size());
  std::ranges::copy(data, udp.subspan(kUdpSize).begin());

  FrameHeaders headers(frame);
  headers.fill_l3_checksum();
  headers.fill_l4_checksum();
  return frame;
}

std::optional<uint16_t> udp_port_of(ConstBytes frame) {
  std::vector<uint8_t> copy = padded(frame);
  const FlowKey key = FrameHeaders(copy).key();
  return key.ip_protocol == kUdpProtocol ? std::optional(key.udp.destination) : std::nullopt;
}

}  // namespace hcasim::rtl
