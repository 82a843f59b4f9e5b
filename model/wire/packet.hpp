#pragma once

#include <memory>
#include <optional>

#include "firmware_if/address.hpp"
#include "firmware_if/formats/wqe.hpp"
#include "model/wire/opcode.hpp"

namespace hcasim {

/// The low two bits of an IP header's traffic class.
enum class Ecn : uint8_t { not_capable, capable_1, capable, congested };

/// A packet's link and network headers.
struct Route {
  LinkType link = LinkType::infiniband;
  Network network = Network::none;
  uint8_t sl = 0;
  uint8_t traffic_class = 0;
  uint8_t hop_limit = 0;
  /// Written to the LRH, but not read from it.
  uint8_t virtual_lane = 0;
  /// Priority and VLAN id.
  std::optional<uint16_t> vlan_tag;
  uint16_t udp_source_port = 0;
  uint16_t ipv4_id = 0;
  uint32_t flow_label = 0;
  /// LIDs on InfiniBand, MAC addresses on Ethernet.
  uint64_t source = 0;
  uint64_t destination = 0;
  /// With IPv4, the addresses are in the last four bytes.
  Gid sgid{};
  Gid dgid{};

  bool multicast() const {
    return link == LinkType::ethernet
               ? is_multicast(Mac{destination})
               : destination >= kFirstMulticastLid && destination != kPermissiveLid;
  }
  /// RoCE v2.
  bool over_ip() const { return network >= Network::ipv4; }
  Ecn ecn() const { return over_ip() ? static_cast<Ecn>(traffic_class & 3) : Ecn::not_capable; }
  void set_ecn(Ecn ecn) { traffic_class = (traffic_class & ~3) | raw(ecn); }
  bool can_be_marked() const { return ecn() == Ecn::capable || ecn() == Ecn::capable_1; }

  Route reversed() const {
    Route back = *this;
    std::swap(back.source, back.destination);
    std::swap(back.sgid, back.dgid);
    return back;
  }
};

/// What a DC request carries beside its source QP. Assumed: the real format is not public.
struct DcHeader {
  static constexpr uint32_t kSize = 20;

  uint64_t key = 0;
  /// An adapter numbers the connections of its initiators in rising order.
  uint32_t connection = 0;
  /// The oldest PSN that is not acknowledged: where a target that is new to the connection starts.
  Psn oldest{};
};

/// The base transport header and its extensions. `traits(type)` tells which of these are sent.
struct Transport {
  Service service = Service::rc;
  PacketType type = PacketType::send_only;
  bool solicited = false;
  bool ack_request = false;
  uint16_t pkey = kDefaultPkey;
  AckSyndrome ack;
  Qpn destination{};
  Psn psn{};
  uint32_t msn = 0;
  /// Immediate data, or the key to invalidate.
  uint32_t immediate = 0;
  uint32_t remote_key = 0;
  uint32_t dma_length = 0;
  uint64_t remote_address = 0;
  /// In an atomic acknowledgement, the value that was found.
  uint64_t swap_or_add = 0;
  uint64_t compare = 0;
  AtomicMasks masks;
  DcHeader dc;
  // Datagrams; `source` also in DC requests.
  uint32_t qkey = 0;
  Qpn source{};
  // XRC requests.
  Srqn srq{};
  /// MigReq. Adapters set it unless a QP is armed with an alternate path.
  bool migrated = true;
  /// Of a pause frame, and not on the wire: its sender renews it until it sends another.
  bool repeats = false;

  /// From one QP0 to another.
  bool manages_subnet() const {
    return service == Service::ud && destination == kSubnetQpn && source == kSubnetQpn;
  }
};

inline constexpr uint32_t kMinMtu = 256;
inline constexpr uint32_t kMaxMtu = 4096;
/// Without its FCS. Assumed.
inline constexpr uint32_t kMaxFrame = 9996;
inline constexpr uint32_t kFcsPreambleAndGap = 4 + 8 + 12;

/// A packet with its headers as values. wire/frame.hpp turns it into bytes for those who need them.
/// A raw QP's packet is a frame: the payload is all of it but the FCS, and `route` repeats its
/// addresses.
struct Packet {
  Bytes payload;
  /// Damaged on the way: its ICRC does not match.
  bool corrupt = false;
  /// It came to the port's receive side from the port's own send side.
  bool looped_back = false;
  /// Of the rules of the port that sends this frame to another, only sniffers get it.
  bool only_for_sniffers = false;
  /// An RTL block has just made it, so it has not been through a cable yet.
  bool from_block = false;
  /// The QP that made it. Not on the wire: only for listeners.
  Qpn sender{};
  // Last, so that all that a switch reads lies in two cache lines.
  Route route;
  Transport transport;

  bool is_frame() const { return transport.service == Service::raw; }

  /// Bytes from the base transport header to the ICRC, inclusive.
  uint32_t transport_bytes() const {
    constexpr uint32_t kBaseHeader = 12;
    constexpr uint32_t kIcrc = 4;
    const PacketTraits& kind = traits(transport.type);
    const uint32_t bytes = kBaseHeader + kind.header_bytes + align_up(payload.size(), 4) + kIcrc;
    // By Service: the DETH, the XRCETH or the DC header.
    constexpr std::array<uint8_t, 6> kOwnHeader{0, 0, 8, 4, 0, DcHeader::kSize};
    const bool is_response = kind.has(PacketTraits::kResponse) && transport.service != Service::ud;
    return is_response ? bytes : bytes + kOwnHeader[raw(transport.service)];
  }

  /// Bytes for which it occupies a link: all headers, checksums, delimiters and gaps.
  uint32_t wire_bytes() const {
    // By Network; UDP counts with IP.
    constexpr std::array<uint8_t, 4> kNetworkHeader{0, 40, 20 + 8, 40 + 8};
    constexpr uint32_t kDelimiters = 2;
    constexpr uint32_t kLrhVcrcAndDelimiters = 8 + 2 + kDelimiters;
    constexpr uint32_t kEthernetHeaderFcsPreambleAndGap = 14 + kFcsPreambleAndGap;
    if (is_frame()) [[unlikely]] {
      return payload.size() + (route.link == LinkType::ethernet ? kFcsPreambleAndGap : kDelimiters);
    }
    const uint32_t inner = kNetworkHeader[raw(route.network)] + transport_bytes();
    if (route.link == LinkType::infiniband) return inner + kLrhVcrcAndDelimiters;
    return inner + kEthernetHeaderFcsPreambleAndGap + (route.vlan_tag ? 4 : 0);
  }
};

struct RecyclePacket {
  void operator()(Packet* packet) const;
};
using PacketPtr = std::unique_ptr<Packet, RecyclePacket>;

/// A packet from the pool, with a blank transport header and `payload_size` bytes (at most
/// `kMaxFrame`) to fill in.
PacketPtr make_packet(const Route& route, size_t payload_size);
PacketPtr clone(const Packet& packet);

}  // namespace hcasim
