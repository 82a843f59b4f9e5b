#include "firmware_if/mlx4/wqe.hpp"

#include "firmware_if/formats/access_bits.hpp"
#include "firmware_if/mlx4/commands.hpp"
#include "firmware_if/mlx4/management_wqe.hpp"

namespace hcasim::mlx4 {
namespace {

constexpr uint8_t kLargeSendOpcode = 0x0e;

namespace control {
constexpr Field kOpcode = bits(be32(0), 0, 5);
constexpr Field kVlanTag = be16(4);
constexpr Field kInsertsVlan = bits(be8(6), 6);
/// Lies over those two in a WQE that has been sent by BlueFlame.
constexpr Field kQpn = be24(4);
constexpr Field kFence = bits(be8(7), 6);
constexpr Field kRemoteSrq = be24(8);
constexpr Field kL4Checksum = bits(be32(8), 5);
constexpr Field kL3Checksum = bits(be32(8), 4);
constexpr Field kCompletion = bits(be32(8), 2, 2);
constexpr Field kSolicited = bits(be32(8), 1);
constexpr Field kForceLoopback = bits(be32(8), 0);
constexpr Field kImmediate = be32(12);
/// With `kImmediate`, the destination of a frame that the port itself may want.
constexpr Field kDmacHigh = be16(8);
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

namespace registration {
constexpr size_t kSize = 48;
constexpr Field kLocalWrite = bits(be32(0), 28);
constexpr Field kKey = be32(4);
constexpr Field kPageList = be64(8);
constexpr Field kStart = be64(16);
constexpr Field kLength = be64(24);
constexpr Field kLogPage = bits(be32(36), 0, 5);
constexpr uint64_t kMostPages = 512;
}  // namespace registration

namespace large_send {
constexpr Field kSegmentBytes = be16(0);
constexpr Field kHeaderBytes = be16(2);
constexpr size_t kHeader = 4;
}  // namespace large_send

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

/// A bind and a registration state them alike.
Access remote_rights(ConstBytes segment) {
  using namespace bind;
  Access access = Access::local_read;
  FieldIo io = FieldIo::reader(segment);
  access_bits(io, access,
              {{Access::remote_atomic, kAtomic},
               {Access::remote_write, kWrite},
               {Access::remote_read, kRead}});
  return access;
}

KeyUpdate decode_bind(ConstBytes segment) {
  using namespace bind;
  KeyUpdate update{.access = remote_rights(segment)};
  FieldIo io = FieldIo::reader(segment);
  io(kType2, update.type2);
  io(kNewKey, update.key);
  io(kRegionKey, update.region_key);
  io(kAddress, update.region_address);
  io(kLength, update.length);
  update.new_tag = tag_of(update.key);
  update.start = kZeroBased.get<bool>(segment) ? 0 : update.region_address;
  return update;
}

Fault decode_registration(SegmentReader& reader, SendWqe& wqe) {
  using namespace registration;
  const ConstBytes segment = reader.take(kSize);
  if (Fault fault = reader.overrun()) return fault;
  const auto key = kKey.get<uint32_t>(segment);
  const auto log_page_size = kLogPage.get<uint8_t>(segment);
  const uint64_t page_size = uint64_t{1} << log_page_size;
  const uint64_t start = kStart.get(segment);
  const uint64_t length = kLength.get(segment);
  if (log_page_size < kLogPageSize || length > kMostPages * page_size)
    return Reason{Cause::malformed_key_list};
  const auto pages = static_cast<uint32_t>(divide_up(start % page_size + length, page_size));
  wqe.operation = Operation::configure_key;
  wqe.key_change = {
      .key = key,
      .must_be_free = true,
      .reads_bus = true,
      .free = false,
      .log_page_size = log_page_size,
      .tag = tag_of(key),
      .start = start,
      .length = length,
      .granted = remote_rights(segment) |
                 (kLocalWrite.get<bool>(segment) ? Access::local_write : Access::local_read),
      .revoked =
          Access::local_write | Access::remote_write | Access::remote_read | Access::remote_atomic,
      .list_entries = (pages + 1) / 2};
  const uint32_t bytes = pages * write_mtt::kEntrySize;
  wqe.data = {.entries = {{kPageList.get(segment), bytes}}, .length = bytes};
  return std::nullopt;
}

Fault decode_frame(ConstBytes head, SegmentReader& reader, Qpn own, SendWqe& wqe) {
  using namespace large_send;
  wqe.l3_checksum = control::kL3Checksum.get<bool>(head);
  wqe.l4_checksum = control::kL4Checksum.get<bool>(head);
  wqe.loops_back = control::kForceLoopback.get<bool>(head) || control::kDmacHigh.get(head) != 0 ||
                   wqe.immediate != 0;
  // Assumed: the QP's own number is never taken for a tag.
  const bool tagged = control::kInsertsVlan.get<bool>(head) && control::kQpn.get<Qpn>(head) != own;
  wqe.vlan_tag = tagged ? std::optional(control::kVlanTag.get<uint16_t>(head)) : std::nullopt;
  wqe.segment_size = wqe.inline_header = 0;
  if (wqe.opcode != kLargeSendOpcode) return reader.read_transfer(Service::raw, wqe);

  const size_t at = reader.skip(0);
  const ConstBytes segment = reader.take(kHeader);
  wqe.operation = Operation::send;
  wqe.segment_size = kSegmentBytes.get<uint16_t>(segment);
  wqe.inline_header = kHeaderBytes.get<uint16_t>(segment);
  reader.skip(align_up(kHeader + wqe.inline_header, kSegmentSize) - kHeader);
  if (Fault fault = reader.read_data(wqe.data)) return fault;
  wqe.data.entries.insert(wqe.data.entries.begin(), {at + kHeader, wqe.inline_header, 0, true});
  wqe.data.length += wqe.inline_header;
  return std::nullopt;
}

}  // namespace

bool decode_translations(ConstBytes entries, const KeyContext& key, KeyChange& change) {
  for (; !entries.empty(); entries = entries.subspan(write_mtt::kEntrySize))
    change.pages.push_back(be64(0).get(entries) & ~write_mtt::kPresent);
  return !key.window;
}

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
  if (wqe.opcode == kRegisterOpcode && rules.privileged && is_connected(rules.service))
      [[unlikely]] {
    return decode_registration(reader, wqe);
  }
  if (rules.service == Service::raw) return decode_frame(head, reader, rules.qpn, wqe);
  if (rules.service == Service::ud) {
    if (rules.role != QpRole::plain) return decode_management_send(bytes, reader, rules.link, wqe);
    decode_datagram(reader.take(datagram::kSize), rules.link, wqe);
  }
  return reader.read_transfer(rules.service, wqe);
}

size_t encode_qp1_send(const SendWqe& wqe, const SendSlot& slot, Bytes bytes) {
  const size_t size =
      kSegmentSize + encode_management_send(wqe, slot.port, bytes.subspan(kSegmentSize));
  control::kOpcode.set(bytes, Operation::send);
  control::kCompletion.set(bytes, control::kCompletion.max());
  kWqeSegments.set(bytes, size / kSegmentSize);
  kWqeOwner.set(bytes, slot.owner);
  return size;
}

}  // namespace hcasim::mlx4
