#pragma once

#include <random>
#include <vector>

#include "model/wire/frame.hpp"

namespace hcasim {

/// Whether the specification defines this type of packet for the service.
inline bool exists(Service service, PacketType type) {
  if (traits(type).name.empty() || traits(type).has(PacketTraits::kMaskHeader)) return false;
  if (type == PacketType::cnp) return false;
  if (service == Service::uc) return type < PacketType::read_request;
  return service != Service::ud || type == PacketType::send_only ||
         type == PacketType::send_only_immediate;
}

/// Packets in which every field that the frame carries is random, and every other has its default.
class SamplePackets {
 public:
  /// One for each opcode and network header of the link; on Ethernet, about half have a VLAN tag.
  std::vector<PacketPtr> all(LinkType link) {
    std::vector<PacketPtr> packets;
    const auto networks = link == LinkType::infiniband
                              ? std::vector{Network::none, Network::grh}
                              : std::vector{Network::grh, Network::ipv4, Network::ipv6};
    for (const Network network : networks) {
      for (const Service service : {Service::rc, Service::uc, Service::ud, Service::xrc}) {
        for (size_t type = 0; type < kPacketTraits.size(); ++type) {
          if (!exists(service, PacketType(type))) continue;
          packets.push_back(make_packet(route(link, network), payload_size(PacketType(type))));
          packets.back()->transport = transport(service, PacketType(type));
          fill(packets.back()->payload);
        }
      }
    }
    return packets;
  }

  uint64_t bits(int width) { return random_() >> (64 - width); }
  void fill(Bytes bytes) {
    std::ranges::generate(bytes, [&] { return bits(8); });
  }

 private:
  size_t payload_size(PacketType type) {
    if (type == PacketType::read_request) return 0;
    if (type >= PacketType::acknowledge && type <= PacketType::fetch_add) return 0;
    return traits(type).has(PacketTraits::kLast) ? 16 + bits(8) : kMaxMtu;
  }

  Route route(LinkType link, Network network) {
    Route route{.link = link, .network = network};
    const int address_width = link == LinkType::ethernet ? 48 : 16;
    route.source = bits(address_width);
    route.destination = bits(address_width);
    if (link == LinkType::infiniband) {
      route.sl = bits(4);
    } else if (bits(1) != 0) {
      route.vlan_tag = bits(16);
      route.sl = *route.vlan_tag >> kVlanPriorityShift;
    }
    if (network == Network::none) return route;
    route.traffic_class = bits(8);
    route.hop_limit = bits(8);
    if (network != Network::grh) route.udp_source_port = 0xc000 | bits(14);
    if (network == Network::ipv4) {
      route.ipv4_id = bits(16);
      route.sgid = route.dgid = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
    } else {
      route.flow_label = bits(20);
    }
    for (Gid* gid : {&route.sgid, &route.dgid}) {
      fill(Bytes(*gid).last(network == Network::ipv4 ? 4 : 16));
    }
    return route;
  }

  Transport transport(Service service, PacketType type) {
    using enum PacketTraits::Flag;
    const PacketTraits& kind = traits(type);
    const auto where = [&](bool carried, int width) { return carried ? bits(width) : 0; };
    Transport transport{.service = service, .type = type};
    transport.solicited = bits(1);
    transport.ack_request = bits(1);
    transport.migrated = bits(1);
    transport.pkey = bits(16);
    transport.destination = Qpn(bits(24));
    transport.psn = Psn(bits(24));
    transport.qkey = where(service == Service::ud, 32);
    transport.source = Qpn(where(service == Service::ud, 24));
    transport.srq = Srqn(where(service == Service::xrc && !kind.has(kResponse), 24));
    transport.remote_address = where(kind.has(kRdmaHeader | kAtomicHeader), 64);
    transport.remote_key = where(kind.has(kRdmaHeader | kAtomicHeader), 32);
    transport.dma_length = where(kind.has(kRdmaHeader), 32);
    transport.swap_or_add = where(kind.has(kAtomicHeader | kAtomicAckHeader), 64);
    transport.compare = where(kind.has(kAtomicHeader), 64);
    transport.immediate = where(kind.has(kImmediate | kInvalidate), 32);
    if (kind.has(kAckHeader)) {
      using enum AckSyndrome::Kind;
      transport.ack = {std::array{ack, ack, rnr_nak, nak}[bits(2)], static_cast<uint8_t>(bits(5))};
      transport.msn = bits(24);
    }
    return transport;
  }

  std::mt19937_64 random_{1};
};

}  // namespace hcasim
