#include "rtl_bridge/stress/stray_packet.hpp"

#include "model/ethernet/outgoing_frame.hpp"
#include "model/wire/checksums.hpp"
#include "model/wire/frame.hpp"

namespace hcasim::rtl {
namespace {

constexpr size_t kIcrcBytes = 4;

void flip_a_bit(Dice& dice, Bytes bytes) { bytes[dice.below(bytes.size())] ^= 1U << dice.below(8); }

/// A CRC is linear, so the change of the ICRC follows from the change of the frame.
void flip_and_mend_icrc(Bytes frame, size_t at, uint8_t bits) {
  std::vector<uint8_t> change(frame.size() - kIcrcBytes - at);
  const uint32_t of_zeros = crc32(0, change);
  frame[at] ^= change[0] = bits;
  const Bytes icrc = frame.last(kIcrcBytes);
  set_little_endian(icrc, little_endian(icrc) ^ of_zeros ^ crc32(0, change));
}

PacketPtr damaged_frame(Dice& dice, const Packet& request) {
  constexpr size_t kMacSize = 6;
  constexpr size_t kUdpPortBeforeBth = 6;
  std::vector<uint8_t> bytes;
  encode_frame(request, bytes);
  const Bytes frame = bytes;
  const size_t bth = frame.size() - request.transport_bytes();
  switch (dice.below(8)) {
    case 0: flip_and_mend_icrc(frame, bth + 1, 1U << dice.below(4)); break;  // the version
    case 1:
      if (request.route.network != Network::grh)
        flip_and_mend_icrc(frame, bth - kUdpPortBeforeBth + dice.below(2), 1U << dice.below(8));
      break;
    case 2: flip_a_bit(dice, frame.first(kMacSize)); break;
    case 3: flip_a_bit(dice, frame.subspan(bth)); break;
    case 4: flip_a_bit(dice, frame.last(2 * kIcrcBytes)); break;
    // Nothing checks the source MAC address, and a reply may go there.
    default: flip_a_bit(dice, frame.first(bth + 12).subspan(2 * kMacSize));
  }
  return ethernet::packet_of_frame(frame);
}

}  // namespace

PacketPtr stray_copy(Dice& dice, const Packet& request) {
  PacketPtr copy = clone(request);
  Route& route = copy->route;
  Transport& header = copy->transport;
  // So that a block which takes it shows that.
  header.ack_request = true;
  const size_t address_at = route.network == Network::ipv4 ? kIpv4InGid : 0;
  switch (dice.below(16)) {
    case 0: flip_a_bit(dice, Bytes(route.sgid).subspan(address_at)); break;
    case 1: flip_a_bit(dice, Bytes(route.dgid).subspan(address_at)); break;
    case 2: route.vlan_tag = route.vlan_tag.value_or(0) ^ 1U << dice.below(12); break;
    case 3: route.network = route.network == Network::grh ? Network::ipv6 : Network::grh; break;
    case 4: header.destination = Qpn{raw(header.destination) ^ 1U << dice.below(24)}; break;
    case 5: header.pkey ^= 1U << dice.below(15); break;
    case 6:
      header.service = std::array{Service::uc, Service::xrc, Service::dc}.at(dice.below(3));
      break;
    case 7:
      header.type = static_cast<PacketType>(
          dice.between(raw(PacketType::read_response_first), raw(PacketType::atomic_acknowledge)));
      break;
    default: return damaged_frame(dice, *copy);
  }
  return copy;
}

}  // namespace hcasim::rtl
