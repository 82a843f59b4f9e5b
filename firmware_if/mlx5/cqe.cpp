#include "firmware_if/mlx5/cqe.hpp"

#include "firmware_if/mlx5/signature.hpp"

namespace hcasim::mlx5::cqe {
namespace {

constexpr std::array kFields{
    &kPathBits,    &kSourceLid, &kFlagsRqpn,   &kGrh,           &kSl,
    &kHeaderType,  &kRemoteQpn, &kVlanPresent, &kVlanInfo,      &kUserIndex,
    &kImmediate,   &kByteCount, &kTimestamp,   &kHardwareError, &kHardwareErrorType,
    &kVendorError, &kSyndrome,  &kWqeOpcode,   &kQpn,           &kWqeCounter,
    &kSignature,   &kOpcode,    &kFormat,      &kSolicited,     &kOwner};

constexpr size_t kShortScatter = 32;

CqeTraits traits(ConstBytes cqe, CqeSetting setting) {
  const auto opcode = kOpcode.get<Opcode>(cqe);
  const bool failed = opcode == Opcode::requester_error || opcode == Opcode::responder_error;
  const bool requester = opcode == Opcode::request || opcode == Opcode::requester_error;
  return (failed ? T::error : T::success | T::timestamp) |
         (requester ? T::requester : T::responder) |
         (setting.link == LinkType::ethernet ? T::ethernet : T::infiniband) |
         (kFormat.get<Format>(cqe) == Format::scatter32 ? T::any : T::addressed);
}

Opcode opcode_of(CompletionKind kind) {
  switch (kind) {
    case CompletionKind::request: return Opcode::request;
    case CompletionKind::write_immediate: return Opcode::write_immediate;
    case CompletionKind::send: return Opcode::send;
    case CompletionKind::send_immediate: return Opcode::send_immediate;
    case CompletionKind::send_invalidate: return Opcode::send_invalidate;
    case CompletionKind::resize: break;
  }
  return Opcode::resize;
}

uint8_t header_type(Network network) {
  if (network == Network::ipv4) return 2;
  return network == Network::ipv6 ? 1 : 0;
}

void encode_origin(const Origin& origin, Bytes cqe) {
  // Assumed: drivers only test the two bits against 0.
  kGrh.set(cqe, origin.network != Network::none);
  kRemoteQpn.set(cqe, origin.qpn);
  if (origin.link == LinkType::ethernet) {
    kHeaderType.set(cqe, header_type(origin.network));
    kVlanPresent.set(cqe, origin.vlan_tag.has_value());
    kVlanInfo.set(cqe, origin.vlan_tag.value_or(0));
  } else {
    kPathBits.set(cqe, origin.path_bits);
    kSourceLid.set(cqe, origin.slid);
    kSl.set(cqe, origin.sl);
  }
}

void encode_error(const Completion& completion, Bytes cqe) {
  const bool requester = completion.kind == CompletionKind::request;
  kOpcode.set(cqe, requester ? Opcode::requester_error : Opcode::responder_error);
  kHardwareError.set(cqe, completion.hardware_error);
  kVendorError.set(cqe, completion.vendor_error);
  kSyndrome.set(cqe, completion.syndrome);
  // Most requester errors from real adapters have this bit set; what decides it is not known.
  kSolicited.set(cqe, requester || completion.solicited);
}

void encode_success(const Completion& completion, Bytes entry) {
  const Bytes cqe = entry.last(kSize);
  kOpcode.set(cqe, opcode_of(completion.kind));
  kByteCount.set(cqe, completion.byte_count);
  kTimestamp.set(cqe, completion.timestamp);
  const bool short_scatter = completion.scattered != 0 && completion.scattered <= kShortScatter;
  if (completion.kind != CompletionKind::request && completion.kind != CompletionKind::resize) {
    kImmediate.set(cqe, completion.immediate);
    kSolicited.set(cqe, completion.solicited);
    if (!short_scatter) encode_origin(completion.origin, cqe);
  }
  if (completion.scattered != 0) {
    kFormat.set(cqe, short_scatter ? Format::scatter32 : Format::scatter64);
    std::copy_n(completion.payload.begin(), completion.scattered,
                (short_scatter ? cqe : entry).begin());
  }
}

}  // namespace

constexpr CqeLayout kLayout{kSize, kFields, traits};

void encode(const Completion& completion, CqeSlot slot, Bytes entry) {
  const Bytes cqe = entry.last(kSize);
  if (completion.failed()) {
    encode_error(completion, cqe);
  } else {
    encode_success(completion, entry);
  }
  kUserIndex.set(cqe, completion.user_index);
  kWqeOpcode.set(cqe, completion.wqe_opcode);
  kQpn.set(cqe, completion.qpn);
  kWqeCounter.set(cqe, completion.wqe_index);
  kOwner.set(cqe, slot.owner);
  // Inferred from dumps. Assumed: only the low byte of the position counts.
  kSignature.set(cqe, ~(xor_of(cqe) ^ slot.index));
}

}  // namespace hcasim::mlx5::cqe
