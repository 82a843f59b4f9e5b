#include "rtl_bridge/slots/decoded_wqe.hpp"

#include <fmt/core.h>

#include "rtl_bridge/errors.hpp"
#include "rtl_bridge/slots/mismatch.hpp"

namespace hcasim::rtl {
namespace {

template <auto Member>
RequestField request_field(std::string_view name, uint32_t width,
                           decltype(RequestField::applies) applies) {
  return {name, width, applies,
          [](const SendWqe& wqe) { return static_cast<uint64_t>(wqe.*Member); },
          [](SendWqe& wqe, uint64_t value) {
            wqe.*Member = static_cast<std::remove_reference_t<decltype(wqe.*Member)>>(value);
          }};
}

bool in_control(Service /*service*/, Operation /*operation*/) { return true; }
bool in_xrc(Service service, Operation operation) {
  return service == Service::xrc && !is_local(operation);
}
bool in_address(Service service, Operation operation) {
  return (service == Service::ud || service == Service::dc) && !is_local(operation);
}
bool in_remote(Service /*service*/, Operation operation) {
  return is_write(operation) || returns_data(operation);
}
bool in_atomic(Service /*service*/, Operation operation) {
  return is_atomic(operation) && !is_masked(operation);
}

std::string sge_difference(const std::vector<Sge>& model, const std::vector<Sge>& block) {
  if (model.size() != block.size())
    return both_values("the number of SGEs", model.size(), block.size());
  for (size_t at = 0; at < model.size(); ++at) {
    const Sge& ours = model[at];
    const Sge& theirs = block[at];
    for (const auto& [name, expected, actual] :
         {std::tuple<std::string_view, uint64_t, uint64_t>{"inline", ours.is_inline,
                                                           theirs.is_inline},
          {"address", ours.address, theirs.address},
          {"length", ours.length, theirs.length},
          {"key", ours.key, ours.is_inline ? ours.key : theirs.key}}) {
      if (expected != actual)
        return both_values(fmt::format("the {} of SGE {}", name, at), expected, actual);
    }
  }
  return "";
}

}  // namespace

const std::array<RequestField, kRequestFieldCount>& request_fields() {
  using W = SendWqe;
  static const std::array kFields{
      request_field<&W::signaled>("signaled", 1, in_control),
      request_field<&W::solicited>("solicited", 1, in_control),
      request_field<&W::fence>("fence", 1, in_control),
      request_field<&W::immediate>("immediate", 32, in_control),
      request_field<&W::remote_srq>("remote_srq", 24, in_xrc),
      request_field<&W::remote_qpn>("remote_qpn", 24, in_address),
      request_field<&W::qkey>("qkey", 32, in_address),
      request_field<&W::remote_address>("remote_address", 64, in_remote),
      request_field<&W::remote_key>("remote_key", 32, in_remote),
      request_field<&W::swap_or_add>("swap_or_add", 64, in_atomic),
      request_field<&W::compare>("compare", 64, in_atomic)};
  return kFields;
}

bool WqeInterpreter::is_opaque(uint8_t opcode) const {
  return is_special() || Operation{opcode} == Operation::nop ||
         std::ranges::count(family_.key_opcodes, opcode) != 0;
}

WqeStatus WqeInterpreter::status_of(const Fault& fetch, const Fault& decode, uint8_t opcode) const {
  if (fetch)
    return fetch->cause == Cause::wqe_unreadable ? WqeStatus::unreadable : WqeStatus::malformed;
  if (decode && decode->cause == Cause::wqe_signature) return WqeStatus::bad_signature;
  if (!decode || is_opaque(opcode)) return WqeStatus::ok;
  return decode->cause == Cause::malformed_wqe ? WqeStatus::malformed : WqeStatus::bad_opcode;
}

std::string WqeInterpreter::difference(const SendQueue::Fetched& fetched, ConstBytes bytes,
                                       const DecodedWqe& block) const {
  if (fetched.index != block.index) return both_values("index", fetched.index, block.index);
  const size_t compared = fetched.fault ? kSegmentSize : kMaxWqeSize;
  const ConstBytes ours = bytes.first(std::min(compared, bytes.size()));
  const ConstBytes theirs = ConstBytes(block.bytes).first(std::min(compared, block.bytes.size()));
  if (!std::ranges::equal(ours, theirs))
    return first_difference(ours, theirs) + both_dumps(ours, theirs);

  SendWqe wqe;
  const Fault fault = family_.decode_send(bytes, rules_, wqe);
  const WqeStatus status = status_of(fetched.fault, fault, wqe.opcode);
  if (status != block.status) return both_values("status", raw(status), raw(block.status));
  if (status != WqeStatus::ok || is_special()) return "";
  const bool opaque = is_opaque(wqe.opcode);
  for (size_t at = 0; const RequestField& field : request_fields()) {
    const uint64_t value = block.fields.at(at++);
    if (field.applies(rules_.service, opaque ? Operation::nop : wqe.operation) &&
        field.get(wqe) != value)
      return both_values(field.name, field.get(wqe), value);
  }
  return opaque ? "" : sge_difference(wqe.data.entries, block.sges);
}

void WqeInterpreter::check_usable(const DecodedWqe& block) const {
  if (block.status > WqeStatus::bad_signature)
    throw Misbehaviour(fmt::format("wqe_status_o is {}, which is no status", raw(block.status)));
  if (block.bytes.size() % kSegmentSize != 0)
    throw Misbehaviour(fmt::format("a WQE of {} bytes is not whole segments", block.bytes.size()));
  SendWqe wqe;
  const Fault fault = family_.decode_send(block.bytes, rules_, wqe);
  if (wqe.opcode != block.opcode) {
    throw Misbehaviour(
        fmt::format("wqe_opcode_o is {:#x}, and the WQE has {:#x}", block.opcode, wqe.opcode));
  }
  if (fault || block.status != WqeStatus::ok || is_opaque(wqe.opcode)) return;
  uint64_t length = 0;
  for (const Sge& sge : block.sges) {
    length += sge.length;
    if (sge.is_inline &&
        (sge.address > block.bytes.size() || sge.length > block.bytes.size() - sge.address)) {
      throw Misbehaviour(fmt::format("an inline SGE of {} bytes at {} lies outside its WQE of {}",
                                     sge.length, sge.address, block.bytes.size()));
    }
  }
  if (length < wqe.inline_header)
    throw Misbehaviour("the SGEs leave out the frame's inline header");
}

Reason WqeInterpreter::reason_for(const DecodedWqe& block, const Fault& decode) const {
  if (block.status == WqeStatus::unreadable) return {Cause::wqe_unreadable};
  if (const Fault size = check_wqe_size(block.bytes, room_)) return *size;
  // The model's reason has the operands.
  if (decode && status_of(std::nullopt, decode, block.opcode) == block.status) return *decode;
  if (block.status == WqeStatus::bad_opcode) return {Cause::unknown_opcode, {block.opcode}};
  if (block.status == WqeStatus::bad_signature) return {Cause::wqe_signature};
  return {Cause::malformed_wqe, {block.bytes.size()}};
}

Fault WqeInterpreter::adopt(const DecodedWqe& block, SendWqe& wqe) const {
  const Fault fault = family_.decode_send(block.bytes, rules_, wqe);
  if (block.status != WqeStatus::ok) return reason_for(block, fault);
  if (fault || is_special()) return fault;
  const bool opaque = is_opaque(wqe.opcode);
  for (size_t at = 0; const RequestField& field : request_fields()) {
    const uint64_t value = block.fields.at(at++);
    if (field.applies(rules_.service, opaque ? Operation::nop : wqe.operation))
      field.set(wqe, value);
  }
  if (opaque) return std::nullopt;
  wqe.data.entries = block.sges;
  wqe.data.length = 0;
  for (const Sge& sge : block.sges) wqe.data.length += sge.length;
  return std::nullopt;
}

}  // namespace hcasim::rtl
