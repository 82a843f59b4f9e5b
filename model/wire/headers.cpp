#include "model/wire/headers.hpp"

#include <bit>
#include <functional>

#include "firmware_if/copy_bytes.hpp"
#include "firmware_if/field_io.hpp"
#include "firmware_if/formats/flow.hpp"
#include "model/wire/checksums.hpp"

namespace hcasim {
namespace {

constexpr uint32_t kLrhSize = 8;
constexpr uint32_t kIpv4Size = 20;
constexpr uint32_t kUdpSize = 8;
constexpr uint8_t kBthFollows = 0x1b;
/// From the BTH to the ICRC.
constexpr uint32_t kCnpSize = 32;
constexpr uint8_t kBecn = 0x40;

}  // namespace

/// The next `size` bytes of the headers.
class Headers::Header : public FieldIo {
 public:
  Header(Headers& all, size_t size)
      : FieldIo(all.reading_ ? reader(Bytes(all.bytes_).subspan(all.size_))
                             : writer(Bytes(all.bytes_).subspan(all.size_))),
        all_(all),
        own_(Bytes(all.bytes_).subspan(all.size_)),
        variant_(Bytes(all.variant_).subspan(all.size_)) {
    all.size_ += size;
  }

  /// A frame with another value here is of another protocol.
  void identifying(Field field, uint32_t value) {
    all_.is_rdma_ &= exchange(field, value) == value;
  }

  void required(HeaderField name, Field field, uint32_t value) {
    check(name, field, exchange(field, value) == value);
  }

  /// Blames the field unless `holds`.
  void check(HeaderField name, Field field, bool holds) {
    if (!holds && !all_.flaw_) all_.flaw_ = {name, field.get<uint32_t>(own_)};
  }

  /// The field counts the transport's bytes and `extra` others, in units of `unit`.
  void length(HeaderField name, Field field, uint32_t extra, uint32_t unit = 1) {
    if (!all_.transport_bytes_) {
      const auto units = field.get<uint32_t>(own_);
      all_.first_length_ = {name, units};
      all_.transport_bytes_ = std::max(units * unit, extra) - extra;
    }
    required(name, field, (*all_.transport_bytes_ + extra) / unit);
  }

  /// Leaves the field out of the ICRC.
  Field variant(Field field) {
    field.set(variant_, field.max());
    return field;
  }

 private:
  /// Writes the value, or reads what stands in its place.
  uint32_t exchange(Field field, uint32_t value) {
    (*this)(field, value);
    return value;
  }

  Headers& all_;
  Bytes own_;
  Bytes variant_;
};

Headers::Headers(const Packet& packet)
    : reading_(false),
      route_(packet.route),
      transport_(packet.transport),
      pad_(-packet.payload.size() % 4),
      transport_bytes_(packet.transport_bytes()) {
  walk();
}

Headers::Headers(LinkType link, ConstBytes frame) : reading_(true), route_{.link = link} {
  copy_bytes(frame.first(std::min(frame.size(), kCapacity)), bytes_);
  walk();
  const size_t end = transport_at_ + transport_bytes_.value_or(0);
  // A longer frame is in order: Ethernet pads short ones, and a capture may keep the FCS.
  const bool cut_short = frame.size() < end + (link == LinkType::infiniband ? kVcrcSize : 0);
  // A length that overshoots the frame is at fault, and not the later one that disagrees with it.
  if (cut_short && (!flaw_ || flaw_->field > first_length_.field)) flaw_ = first_length_;
  if (flaw_) return;
  if (end < size_ + pad_ + kIcrcSize || payload_size() > kMaxMtu) {
    flaw_ = first_length_;
  } else if ((end - transport_at_) % 4 != 0) {
    flaw_ = {HeaderField::pad_count, pad_};
  }
}

uint32_t Headers::invariant_crc() const {
  std::array<uint8_t, kCapacity> masked{};
  std::ranges::transform(bytes_, variant_, masked.begin(), std::bit_or{});
  const ConstBytes covered = ConstBytes(masked).first(size_);
  if (route_.network == Network::none) return crc32(0, covered);
  // A router replaces the whole LRH, so ones stand in for it; RoCE keeps the convention.
  constexpr uint64_t kOnes = ~uint64_t{0};
  constexpr auto kAnyLrh = std::bit_cast<std::array<uint8_t, kLrhSize>>(kOnes);
  return crc32(crc32(0, kAnyLrh), covered.subspan(network_at_));
}

void Headers::walk() {
  route_.link == LinkType::infiniband ? local_route() : ethernet();
  network_at_ = size_;
  if (route_.network == Network::grh || route_.network == Network::ipv6) global_route();
  if (route_.network == Network::ipv4) ipv4();
  network_size_ = size_ - network_at_;
  if (route_.network == Network::ipv4 || route_.network == Network::ipv6) udp();
  transport_at_ = size_;
  if (!is_rdma_) return;
  base_transport();
  extended_transport();
}

void Headers::local_route() {
  Header lrh(*this, kLrhSize);
  lrh.constant(lrh.variant(bits(be8(0), 4, 4)),
               transport_.manages_subnet() ? 15 : route_.virtual_lane);
  lrh.required(HeaderField::link_version, bits(be8(0), 0, 4), 0);
  lrh(bits(be8(1), 4, 4), route_.sl);
  lrh.coded(bits(be8(1), 0, 2), route_.network, {{Network::none, 2}, {Network::grh, 3}});
  lrh.check(HeaderField::link_next_header, bits(be8(1), 0, 2), lrh.valid());
  lrh(be16(2), route_.destination);
  lrh.length(HeaderField::link_length, bits(be16(4), 0, 11),
             kLrhSize + (route_.network == Network::grh ? kGrhSize : 0), 4);
  lrh(be16(6), route_.source);
}

void Headers::ethernet() {
  Header addresses(*this, 12);
  addresses(be48(0), route_.destination);
  addresses(be48(6), route_.source);
  if (reading_ ? be16(size_).get(bytes_) == kVlanEthertype : route_.vlan_tag.has_value()) {
    uint16_t tag = route_.vlan_tag.value_or(0);
    Header vlan(*this, 4);
    vlan.identifying(be16(0), kVlanEthertype);
    vlan(be16(2), tag);
    route_.vlan_tag = tag;
    route_.sl = tag >> kVlanPriorityShift;
  }
  Header type(*this, 2);
  type.coded(be16(0), route_.network,
             {{Network::grh, kRoceV1Ethertype},
              {Network::ipv4, kIpv4Ethertype},
              {Network::ipv6, kIpv6Ethertype}});
  is_rdma_ &= type.valid();
}

/// A GRH is an IPv6 header.
void Headers::global_route() {
  const bool has_udp = route_.network == Network::ipv6;
  Header grh(*this, kGrhSize);
  grh.required(HeaderField::grh_version, bits(be32(0), 28, 4), 6);
  grh(grh.variant(bits(be32(0), 20, 8)), route_.traffic_class);
  grh(grh.variant(bits(be32(0), 0, 20)), route_.flow_label);
  grh.length(HeaderField::grh_length, be16(4), has_udp ? kUdpSize : 0);
  if (has_udp) {
    grh.identifying(be8(6), kUdpProtocol);
  } else {
    grh.required(HeaderField::grh_next_header, be8(6), kBthFollows);
  }
  grh(grh.variant(be8(7)), route_.hop_limit);
  grh.octets(8, route_.sgid);
  grh.octets(24, route_.dgid);
}

void Headers::ipv4() {
  Header ip(*this, kIpv4Size);
  ip.identifying(be8(0), 0x45);  // version 4, no options
  ip(ip.variant(be8(1)), route_.traffic_class);
  ip.length(HeaderField::ip_length, be16(2), kIpv4Size + kUdpSize);
  ip(be16(4), route_.ipv4_id);
  ip.constant(bits(be16(6), 14), 1);  // don't fragment
  ip.required(HeaderField::ip_fragment, bits(be16(6), 0, 14), 0);
  ip(ip.variant(be8(8)), route_.hop_limit);
  ip.identifying(be8(9), kUdpProtocol);
  for (const auto& [offset, gid] : {std::pair{12, &route_.sgid}, {16, &route_.dgid}}) {
    ip.octets(offset, Bytes(*gid).subspan(kIpv4InGid));
    (*gid)[kIpv4InGid - 2] = (*gid)[kIpv4InGid - 1] = 0xff;
  }
  ip.constant(ip.variant(be16(10)), ipv4_checksum(bytes().last(kIpv4Size)));
  // With its checksum in place, a header sums to nothing.
  if (reading_)
    ip.check(HeaderField::ip_checksum, be16(10), ipv4_checksum(bytes().last(kIpv4Size)) == 0);
}

void Headers::udp() {
  Header udp(*this, kUdpSize);
  udp(be16(0), route_.udp_source_port);
  udp.identifying(be16(2), kRoceV2Port);
  udp.length(HeaderField::udp_length, be16(4), kUdpSize);
  udp.constant(udp.variant(be16(6)), 0);  // no checksum
}

void Headers::base_transport() {
  const auto code = [](Service service) {
    return std::pair<Service, uint32_t>{service, wire_opcode(service, {}) >> 5};
  };
  Header bth(*this, 12);
  const bool is_cnp = reading_ ? be8(transport_at_).get(bytes_) == kCnpOpcode && route_.over_ip() &&
                                     transport_bytes_ == kCnpSize
                               : transport_.type == PacketType::cnp;
  if (is_cnp) {
    transport_.type = PacketType::cnp;
    bth.constant(be8(0), kCnpOpcode);
  } else {
    bth.coded(bits(be8(0), 5, 3), transport_.service,
              {code(Service::rc), code(Service::uc), code(Service::ud), code(Service::xrc),
               code(Service::dc)});
    bth(bits(be8(0), 0, 5), transport_.type);
    bth.check(
        HeaderField::opcode, be8(0),
        bth.valid() && !traits(transport_.type).name.empty() && transport_.type != PacketType::cnp);
  }
  bth(bits(be8(1), 7), transport_.solicited);
  bth(bits(be8(1), 6), transport_.migrated);
  bth(bits(be8(1), 4, 2), pad_);
  bth.required(HeaderField::transport_version, bits(be8(1), 0, 4), 0);
  bth(be16(2), transport_.pkey);
  bth.constant(bth.variant(be8(4)), is_cnp ? kBecn : 0);
  bth(be24(5), transport_.destination);
  bth(bits(be8(8), 7), transport_.ack_request);
  bth(be24(9), transport_.psn);
}

void Headers::extended_transport() {
  using enum PacketTraits::Flag;
  const PacketTraits& kind = traits(transport_.type);
  if (transport_.service == Service::ud) {
    Header deth(*this, 8);
    deth(be32(0), transport_.qkey);
    deth(be24(5), transport_.source);
  }
  if (transport_.service == Service::xrc && !kind.has(kResponse)) {
    Header(*this, 4)(be24(1), transport_.srq);
  }
  if (transport_.service == Service::dc && !kind.has(kResponse)) {
    Header dc(*this, DcHeader::kSize);
    dc(be64(0), transport_.dc.key);
    dc(be24(9), transport_.source);
    dc(be32(12), transport_.dc.connection);
    dc(be24(17), transport_.dc.oldest);
  }
  // The RETH and the AtomicETH start alike.
  if (kind.has(kRdmaHeader | kAtomicHeader)) {
    Header target(*this, 12);
    target(be64(0), transport_.remote_address);
    target(be32(8), transport_.remote_key);
  }
  if (kind.has(kRdmaHeader)) Header(*this, 4)(be32(0), transport_.dma_length);
  if (kind.has(kAtomicHeader)) {
    Header operands(*this, 16);
    operands(be64(0), transport_.swap_or_add);
    operands(be64(8), transport_.compare);
  }
  if (kind.has(kMaskHeader)) {
    Header masks(*this, 20);
    masks.coded(be32(0), transport_.masks.size, {{4, 4}, {8, 8}});
    masks.check(HeaderField::atomic_size, be32(0), masks.valid());
    masks(be64(4), transport_.masks.swap_or_add);
    masks(be64(12), transport_.masks.compare);
  }
  if (kind.has(kAckHeader)) {
    using enum AckSyndrome::Kind;
    Header aeth(*this, 4);
    aeth.coded(bits(be8(0), 5, 2), transport_.ack.kind,
               {{ack, raw(ack)}, {rnr_nak, raw(rnr_nak)}, {nak, raw(nak)}});
    aeth.check(HeaderField::ack_syndrome, be8(0), aeth.valid());
    aeth(bits(be8(0), 0, 5), transport_.ack.value);
    aeth(be24(1), transport_.msn);
  }
  if (kind.has(kCnpHeader)) size_ += kind.header_bytes;  // reserved
  if (kind.has(kAtomicAckHeader)) Header(*this, 8)(be64(0), transport_.swap_or_add);
  if (kind.has(kImmediate | kInvalidate)) Header(*this, 4)(be32(0), transport_.immediate);
}

}  // namespace hcasim
