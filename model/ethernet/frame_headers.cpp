#include "model/ethernet/frame_headers.hpp"

#include <utility>

#include "model/wire/checksums.hpp"

namespace hcasim::ethernet {
namespace {

using L3 = FrameStatus::L3;
using L4 = FrameStatus::L4;

constexpr Field kDmac = be48(0);
constexpr Field kSmac = be48(6);
constexpr Field kEthertype = be16(12);
constexpr Field kVlanTag = be16(14);
constexpr Field kTaggedEthertype = be16(16);
constexpr Field kIpVersion = bits(be8(0), 4, 4);

namespace ipv4 {
constexpr size_t kSize = 20;
constexpr Field kWords = bits(be8(0), 0, 4);
constexpr Field kTos = be8(1);
constexpr Field kLength = be16(2);
constexpr Field kId = be16(4);
constexpr Field kMoreFragmentsAndOffset = bits(be16(6), 0, 14);
constexpr Field kProtocol = be8(9);
constexpr Field kChecksum = be16(10);
constexpr size_t kSource = 12;
constexpr size_t kDestination = 16;
}  // namespace ipv4

namespace ipv6 {
constexpr size_t kSize = 40;
constexpr Field kTrafficClass = bits(be32(0), 20, 8);
constexpr Field kPayloadLength = be16(4);
constexpr Field kNextHeader = be8(6);
constexpr size_t kSource = 8;
constexpr size_t kDestination = 24;
}  // namespace ipv6

constexpr Field kSourcePort = be16(0);
constexpr Field kDestinationPort = be16(2);

namespace tcp {
constexpr size_t kSize = 20;
constexpr Field kWords = bits(be8(12), 4, 4);
constexpr Field kSequence = be32(4);
constexpr Field kCwr = bits(be8(13), 7);
constexpr Field kAck = bits(be8(13), 4);
constexpr Field kPush = bits(be8(13), 3);
constexpr Field kFin = bits(be8(13), 0);
constexpr Field kChecksum = be16(16);
}  // namespace tcp

namespace udp {
constexpr size_t kSize = 8;
constexpr Field kLength = be16(4);
constexpr Field kChecksum = be16(6);
}  // namespace udp

/// What the words of a header add up to if its checksum is right.
constexpr uint16_t kGoodSum = 0xffff;

void take_address(ConstBytes address, Gid& gid) {
  std::ranges::copy(address, Bytes(gid).last(address.size()).begin());
}

}  // namespace

FrameHeaders::FrameHeaders(Bytes frame) : frame_(frame) {
  key_.dmac = kDmac.get<Mac>(frame);
  key_.smac = kSmac.get<Mac>(frame);
  key_.ethertype = kEthertype.get<uint16_t>(frame);
  if (key_.ethertype == kVlanEthertype) {
    key_.tagged = 1;
    key_.vlan_tag = kVlanTag.get<uint16_t>(frame);
    key_.ethertype = kTaggedEthertype.get<uint16_t>(frame);
  }
  const Bytes packet = frame.subspan(ethernet_size());
  const auto version = kIpVersion.get<uint8_t>(packet);
  if (key_.ethertype == kIpv4Ethertype && version == 4) parse_ipv4(packet);
  if (key_.ethertype == kIpv6Ethertype && version == 6) parse_ipv6(packet);
  if (l3_ == L3::none) return;
  key_.ip_version = version;
  if (!fragment_) parse_l4();
}

void FrameHeaders::parse_ipv4(Bytes packet) {
  using namespace ipv4;
  const size_t size = 4 * kWords.get(packet);
  if (size < kSize || size > packet.size()) return;
  l3_ = L3::ipv4;
  ip_header_ = packet.first(size);
  ip_payload_ =
      packet.first(std::clamp<size_t>(kLength.get(packet), size, packet.size())).subspan(size);
  fragment_ = kMoreFragmentsAndOffset.get<bool>(packet);
  key_.traffic_class = kTos.get<uint8_t>(packet);
  key_.ip_protocol = kProtocol.get<uint8_t>(packet);
  take_address(packet.subspan(kSource, 4), key_.source_ip);
  take_address(packet.subspan(kDestination, 4), key_.destination_ip);
}

void FrameHeaders::parse_ipv6(Bytes packet) {
  using namespace ipv6;
  l3_ = L3::ipv6;
  ip_header_ = packet.first(kSize);
  ip_payload_ =
      packet.subspan(kSize, std::min<size_t>(kPayloadLength.get(packet), packet.size() - kSize));
  key_.traffic_class = kTrafficClass.get<uint8_t>(packet);
  key_.ip_protocol = kNextHeader.get<uint8_t>(packet);
  take_address(packet.subspan(kSource, sizeof(Gid)), key_.source_ip);
  take_address(packet.subspan(kDestination, sizeof(Gid)), key_.destination_ip);
}

void FrameHeaders::parse_l4() {
  const ConstBytes header = ip_payload_;
  const auto ports = [&] {
    return Ports{kSourcePort.get<uint16_t>(header), kDestinationPort.get<uint16_t>(header)};
  };
  if (key_.ip_protocol == kUdpProtocol && header.size() >= udp::kSize) {
    l4_ = L4::udp;
    key_.udp = ports();
  } else if (key_.ip_protocol == kTcpProtocol && header.size() >= tcp::kSize) {
    const L4 ack =
        header.size() > 4 * tcp::kWords.get(header) ? L4::tcp_ack_with_data : L4::tcp_ack;
    l4_ = tcp::kAck.get<bool>(header) ? ack : L4::tcp;
    key_.tcp = ports();
  }
}

uint16_t FrameHeaders::l4_sum() const {
  const uint16_t source = internet_sum(key_.ip_protocol + ip_payload_.size(), key_.source_ip);
  return internet_sum(internet_sum(source, key_.destination_ip), ip_payload_);
}

FrameStatus FrameHeaders::status() const {
  FrameStatus status{.l3 = l3_,
                     .l4 = l4_,
                     .fragment = fragment_,
                     .l3_sum = internet_sum(0, frame_.subspan(ethernet_size()))};
  if (l3_ == L3::none) return status;
  status.l3_ok = l3_ == L3::ipv6 || internet_sum(0, ip_header_) == kGoodSum;
  status.l4_sum = l4_sum();
  // Over IPv4, a UDP checksum of 0 says that there is none. Assumed: that counts as right.
  const bool unchecked = l4_ == L4::udp && l3_ == L3::ipv4 && udp::kChecksum.get(ip_payload_) == 0;
  status.l4_ok = l4_ != L4::none && (status.l4_sum == kGoodSum || unchecked);
  return status;
}

void FrameHeaders::fit_to(const Segment& segment, size_t size) {
  if (l3_ == L3::none || size < ethernet_size() + ip_header_.size()) return;
  const size_t ip_size = size - ethernet_size();
  if (l3_ == L3::ipv4) {
    ipv4::kLength.set(ip_header_, ip_size);
    ipv4::kId.set(ip_header_, ipv4::kId.get(ip_header_) + segment.index);
  } else {
    ipv6::kPayloadLength.set(ip_header_, ip_size - ipv6::kSize);
  }
  *this = FrameHeaders(frame_);
  if (l4_ == L4::udp) udp::kLength.set(ip_payload_, ip_payload_.size());
  if (l4_ == L4::udp || l4_ == L4::none) return;
  tcp::kSequence.set(ip_payload_, tcp::kSequence.get(ip_payload_) + segment.bytes_before);
  if (segment.index != 0) tcp::kCwr.set(ip_payload_, false);
  if (segment.last) return;
  for (const Field flag : {tcp::kPush, tcp::kFin}) flag.set(ip_payload_, false);
}

void FrameHeaders::fill_l3_checksum() {
  if (l3_ != L3::ipv4) return;
  ipv4::kChecksum.set(ip_header_, 0);
  ipv4::kChecksum.set(ip_header_, ipv4_checksum(ip_header_));
}

void FrameHeaders::set_traffic_class(uint8_t traffic_class) {
  const uint8_t before = std::exchange(key_.traffic_class, traffic_class);
  if (l3_ == L3::ipv6) return ipv6::kTrafficClass.set(ip_header_, traffic_class);
  ipv4::kTos.set(ip_header_, traffic_class);
  // Equation 3 of RFC 1624.
  const uint32_t sum =
      (kGoodSum - ipv4::kChecksum.get<uint16_t>(ip_header_)) + (kGoodSum - before) + traffic_class;
  ipv4::kChecksum.set(ip_header_, kGoodSum - internet_sum(sum, {}));
}

void FrameHeaders::fill_l4_checksum() {
  if (l4_ == L4::none) return;
  const Field field = l4_ == L4::udp ? udp::kChecksum : tcp::kChecksum;
  field.set(ip_payload_, 0);
  const uint16_t checksum = ~l4_sum();
  field.set(ip_payload_, checksum == 0 && l4_ == L4::udp ? 0xffff : checksum);
}

}  // namespace hcasim::ethernet
