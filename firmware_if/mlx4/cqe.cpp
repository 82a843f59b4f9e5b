#include "firmware_if/mlx4/cqe.hpp"

namespace hcasim::mlx4::cqe {
namespace {

constexpr std::array kFields{&kVlanPresent, &kQpn,      &kImmediate,   &kGrh,       &kPathBits,
                             &kRemoteQpn,   &kSlVid,    &kRemoteLid,   &kSourceMac, &kTimestampHigh,
                             &kByteCount,   &kWqeIndex, &kVendorError, &kSyndrome,  &kTimestampLow,
                             &kOwner,       &kIsSend,   &kOpcode};

constexpr uint32_t kSlShift = 12;

CqeTraits traits(ConstBytes cqe, CqeSetting setting) {
  return (kOpcode.get<Opcode>(cqe) == Opcode::error ? T::error : T::success) |
         (kIsSend.get<bool>(cqe) ? T::requester : T::responder) |
         (setting.link == LinkType::ethernet ? T::ethernet : T::infiniband) |
         (setting.timestamps ? T::timestamp : T::addressed);
}

uint8_t opcode_of(const Completion& completion) {
  if (completion.failed()) return raw(Opcode::error);
  switch (completion.kind) {
    case CompletionKind::request: return completion.wqe_opcode;
    case CompletionKind::write_immediate: return raw(Opcode::write_immediate);
    case CompletionKind::send: return raw(Opcode::send);
    case CompletionKind::send_immediate: return raw(Opcode::send_immediate);
    case CompletionKind::send_invalidate: return raw(Opcode::send_invalidate);
    case CompletionKind::resize: break;
  }
  return raw(Opcode::resize);
}

void encode_origin(const Origin& origin, Bytes cqe) {
  kVlanPresent.set(cqe, origin.vlan_tag.has_value());
  kGrh.set(cqe, origin.network != Network::none);
  kPathBits.set(cqe, origin.path_bits);
  kRemoteQpn.set(cqe, origin.qpn);
  if (origin.link == LinkType::ethernet) {
    kSlVid.set(cqe, origin.vlan_tag.value_or(0));
    kSourceMac.set(cqe, origin.smac);
  } else {
    kSlVid.set(cqe, origin.sl << kSlShift);
    kRemoteLid.set(cqe, origin.slid);
  }
}

}  // namespace

constexpr CqeLayout kLayout{kSize, kFields, traits};

void encode(const Completion& completion, CqeSlot slot, Bytes entry) {
  const Bytes cqe = entry.last(kSize);
  const bool is_send = completion.kind == CompletionKind::request;
  kQpn.set(cqe, completion.qpn);
  kWqeIndex.set(cqe, completion.wqe_index);
  kOwner.set(cqe, slot.owner);
  kIsSend.set(cqe, is_send);
  kOpcode.set(cqe, opcode_of(completion));
  if (completion.failed()) {
    kVendorError.set(cqe, completion.vendor_error);
    kSyndrome.set(cqe, completion.syndrome);
  } else {
    kByteCount.set(cqe, completion.byte_count);
    if (!is_send) {
      kImmediate.set(cqe, completion.immediate);
      encode_origin(completion.origin, cqe);
    }
    if (slot.timestamps) {
      kTimestampHigh.set(cqe, completion.timestamp >> 16);
      kTimestampLow.set(cqe, completion.timestamp);
    }
  }
  // libmlx4 finds an XRC SRQ by this field, also in an error CQE.
  if (completion.xrc_srq) kRemoteQpn.set(cqe, *completion.xrc_srq);
}

}  // namespace hcasim::mlx4::cqe
