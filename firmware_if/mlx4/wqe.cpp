#include "firmware_if/mlx4/wqe.hpp"

#include "firmware_if/formats/access_bits.hpp"

namespace hcasim::mlx4 {
namespace {

constexpr uint8_t kBindOpcode = 0x18;
constexpr uint8_t kLocalInvalidateOpcode = 0x1b;

namespace control {
constexpr Field kOpcode = bits(be32(0), 0, 5);
constexpr Field kFence = bits(be8(7), 6);
constexpr Field kRemoteSrq = be24(8);
constexpr Field kL4Checksum = bits(be32(8), 5);
constexpr Field kL3Checksum = bits(be32(8), 4);
constexpr Field kCompletion = bits(be32(8), 2, 2);
constexpr Field kSolicited = bits(be32(8), 1);
constexpr Field kImmediate = be32(12);
}  // namespace control

namespace datagram {
constexpr size_t kSize = 48;
constexpr Field kTagged = bits(be32(0), 29);
constexpr Field kGlobal = bits(be8(5), 7);
constexpr Field kPathBits = bits(be8(5), 0, 7);
constexpr Field kDlid = be16(6);
constexpr Field kGidIndex = bits(be8(9), 0, 7);
constexpr Field kStaticRate = be8(10);
constexpr Field kHopLimit = be8(11);
constexpr Field kSl = bits(be32(12), 28, 4);
constexpr Field kPriority = bits(be32(12), 29, 3);
constexpr Field kTrafficClass = bits(be32(12), 20, 8);
constexpr Field kFlowLabel = bits(be32(12), 0, 20);
constexpr size_t kDgid = 16;
constexpr Field kQpn = be24(33);
constexpr Field kQkey = be32(36);
constexpr Field kVlanPriority = bits(be16(40), 13, 3);
constexpr Field kVlan = bits(be16(40), 0, 12);
constexpr Field kDmac = be48(42);
}  // namespace datagram

namespace bind {
constexpr size_t kSize = 32;
constexpr Field kAtomic = bits(be32(0), 31);
constexpr Field kWrite = bits(be32(0), 30);
constexpr Field kRead = bits(be32(0), 29);
constexpr Field kType2 = bits(be32(4), 31);
constexpr Field kZeroBased = bits(be32(4), 30);
constexpr Field kNewKey = be32(8);
constexpr Field kRegionKey = be32(12);
constexpr Field kAddress = be64(16);
constexpr Field kLength = be64(24);
}  // namespace bind

namespace invalidate {
constexpr size_t kSize = 32;
constexpr Field kKey = be32(8);
}  // namespace invalidate

void decode_datagram(ConstBytes segment, LinkType link, SendWqe& wqe) {
  using namespace datagram;
  Path& path = wqe.path = {};
  FieldIo io = FieldIo::reader(segment);
  io(kGlobal, path.global);
  io(kGidIndex, path.sgid_index);
  io(kHopLimit, path.hop_limit);
  io(kTrafficClass, path.traffic_class);
  io(kFlowLabel, path.flow_label);
  io.octets(kDgid, path.dgid);
  io(kQpn, wqe.remote_qpn);
  io(kQkey, wqe.qkey);
  path.static_rate = static_rate_of(kStaticRate.get<uint8_t>(segment));
  if (link == LinkType::infiniband) {
    io(kPathBits, path.path_bits);
    io(kDlid, path.dlid);
    io(kSl, path.sl);
    return;
  }
  const bool tagged = kTagged.get<bool>(segment);
  io(kDmac, path.dmac);
  io(tagged ? kVlanPriority : kPriority, path.sl);
  if (tagged) path.vlan = kVlan.get<uint16_t>(segment);
}

KeyUpdate decode_bind(ConstBytes segment) {
  using namespace bind;
  KeyUpdate update;
  FieldIo io = FieldIo::reader(segment);
  access_bits(io, update.access,
              {{Access::remote_atomic, kAtomic},
               {Access::remote_write, kWrite},
               {Access::remote_read, kRead}});
  io(kType2, update.type2);
  io(kNewKey, update.key);
  io(kRegionKey, update.region_key);
  io(kAddress, update.region_address);
  io(kLength, update.length);
  update.new_tag = tag_of(update.key);
  update.start = kZeroBased.get<bool>(segment) ? 0 : update.region_address;
  return update;
}

}  // namespace

Fault decode_send(ConstBytes bytes, WqeRules rules, SendWqe& wqe) {
  SegmentReader reader(bytes);
  const ConstBytes head = reader.take(kSegmentSize);
  wqe.opcode = control::kOpcode.get<uint8_t>(head);
  wqe.fence = control::kFence.get<bool>(head);
  wqe.signaled = control::kCompletion.get<bool>(head);
  wqe.solicited = control::kSolicited.get<bool>(head);
  wqe.immediate = control::kImmediate.get<uint32_t>(head);
  wqe.remote_srq = control::kRemoteSrq.get<Srqn>(head);

  if (wqe.opcode == kBindOpcode || wqe.opcode == kLocalInvalidateOpcode) [[unlikely]] {
    if (!is_connected(rules.service)) return Reason{Cause::opcode_not_for_service, {wqe.opcode}};
    if (wqe.opcode == kBindOpcode) {
      wqe.operation = Operation::bind;
      wqe.key_update = decode_bind(reader.take(bind::kSize));
    } else {
      const auto key = invalidate::kKey.get<uint32_t>(reader.take(invalidate::kSize));
      wqe.operation = Operation::invalidate;
      wqe.key_update = {.key = key, .new_tag = tag_of(key), .type2 = true};
    }
    return reader.overrun();
  }
  if (rules.service == Service::ud) decode_datagram(reader.take(datagram::kSize), rules.link, wqe);
  if (rules.service == Service::raw) {
    wqe.l3_checksum = control::kL3Checksum.get<bool>(head);
    wqe.l4_checksum = control::kL4Checksum.get<bool>(head);
  }
  return reader.read_transfer(rules.service, wqe);
}

}  // namespace hcasim::mlx4
