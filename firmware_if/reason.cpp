#include "firmware_if/reason.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "firmware_if/field.hpp"

namespace hcasim {
namespace {

using S = Syndrome;
using enum Cause;

// clang-format off
constexpr std::array<CauseInfo, raw(count)> kCauses{{
  {unknown_opcode, "unknown_opcode", S::local_qp_operation, Nak::none,
   "{request} has opcode {0:#x}, which the adapter does not know"},
  {opcode_not_for_service, "opcode_not_for_service", S::local_qp_operation, Nak::none,
   "{request} has opcode {0:#x}, which the transport of {qp} does not offer"},
  {malformed_wqe, "malformed_wqe", S::local_qp_operation, Nak::none,
   "{request} is malformed: its size is {0} bytes, but its segments need {1}"},
  {wqe_signature, "wqe_signature", S::local_qp_operation, Nak::none,
   "{request} has signature {0:#x}, but its bytes give {1:#x}"},
  {wqe_changed, "wqe_changed", S::local_qp_operation, Nak::none,
   "{request} was changed in the send queue while the adapter was working on it"},
  {wqe_unreadable, "wqe_unreadable", S::local_qp_operation, Nak::none,
   "the bus refused to read {request} from the send queue of {qp}"},
  {inline_response_buffer, "inline_response_buffer", S::local_qp_operation, Nak::none,
   "{request} is a read or atomic with an inline segment, which cannot take the response"},
  {unknown_source_gid, "unknown_source_gid", S::local_qp_operation, Nak::none,
   "{request} is to be sent from GID index {0}, which is empty"},
  {message_too_long, "message_too_long", S::local_length, Nak::none,
   "{request} is {0} bytes long; {qp} can send at most {1}"},
  {atomic_length, "atomic_length", S::local_length, Nak::none,
   "{request} is an atomic with a local buffer of {0} bytes; it needs {1}"},
  {unknown_atomic_size, "unknown_atomic_size", S::local_qp_operation, Nak::none,
   "{request} is a masked atomic with modifier {0:#x}; 0x8 stands for 4 bytes and 0x9 for 8"},
  {frame_too_short, "frame_too_short", S::local_length, Nak::none,
   "{request} is a frame of {0} bytes; an Ethernet header alone has 14"},
  {missing_inline_header, "missing_inline_header", S::local_length, Nak::none,
   "{request} has {0} bytes of its frame inline; this adapter needs the Ethernet header of {1} there"},

  {gather_unknown_key, "gather_unknown_key", S::local_protection, Nak::none,
   "SGE {0} of {request} has lkey {1:#x}, which names no region"},
  {gather_freed_key, "gather_freed_key", S::local_protection, Nak::none,
   "SGE {0} of {request} has lkey {1:#x}, which was freed"},
  {gather_wrong_domain, "gather_wrong_domain", S::local_protection, Nak::none,
   "SGE {0} of {request} has lkey {1:#x} of protection domain {2}; {qp} is in domain {3}"},
  {gather_out_of_bounds, "gather_out_of_bounds", S::local_protection, Nak::none,
   "SGE {0} of {request} {overhang} its region (lkey {1:#x}, {3} bytes)"},
  {gather_bus_fault, "gather_bus_fault", S::local_protection, Nak::none,
   "the bus refused to read SGE {0} of {request} (lkey {1:#x})"},

  {scatter_unknown_key, "scatter_unknown_key", S::local_protection, Nak::operation,
   "SGE {0} of {request} has lkey {1:#x}, which names no region"},
  {scatter_freed_key, "scatter_freed_key", S::local_protection, Nak::operation,
   "SGE {0} of {request} has lkey {1:#x}, which was freed"},
  {scatter_wrong_domain, "scatter_wrong_domain", S::local_protection, Nak::operation,
   "SGE {0} of {request} has lkey {1:#x} of protection domain {2}; {qp} is in domain {3}"},
  {scatter_no_right, "scatter_no_right", S::local_protection, Nak::operation,
   "SGE {0} of {request} is to be written, but its region (lkey {1:#x}) lacks {right}"},
  {scatter_out_of_bounds, "scatter_out_of_bounds", S::local_protection, Nak::operation,
   "the data for SGE {0} of {request} {overhang} its region (lkey {1:#x}, {3} bytes)"},
  {scatter_bus_fault, "scatter_bus_fault", S::local_protection, Nak::operation,
   "the bus refused to write SGE {0} of {request} (lkey {1:#x})"},

  {remote_unknown_key, "remote_unknown_key", S::local_access, Nak::access,
   "{qp} refused rkey {1:#x}, which names no region or window"},
  {remote_freed_key, "remote_freed_key", S::local_access, Nak::access,
   "{qp} refused rkey {1:#x}, which was freed or invalidated"},
  {remote_wrong_domain, "remote_wrong_domain", S::local_access, Nak::access,
   "{qp} refused rkey {1:#x} of protection domain {2}; it is in domain {3}"},
  {remote_wrong_qp, "remote_wrong_qp", S::local_access, Nak::access,
   "{qp} refused rkey {1:#x}, a window that is bound to QP {2:#x}"},
  {remote_no_right, "remote_no_right", S::local_access, Nak::access,
   "{qp} refused rkey {1:#x}, which lacks {right}"},
  {remote_out_of_bounds, "remote_out_of_bounds", S::local_access, Nak::access,
   "{qp} refused a request that {overhang} its region (rkey {1:#x}, {3} bytes)"},
  {remote_read_bus_fault, "remote_read_bus_fault", S::local_protection, Nak::operation,
   "the bus refused to read the memory behind rkey {1:#x} for {qp}"},
  {remote_write_bus_fault, "remote_write_bus_fault", S::local_protection, Nak::operation,
   "the bus refused to write the memory behind rkey {1:#x} for {qp}"},
  {remote_invalidate_refused, "remote_invalidate_refused", S::window_bind, Nak::none,
   "{qp} cannot invalidate rkey {0:#x}: it is not a type 2 window bound to this QP"},

  {key_list_misaligned, "key_list_misaligned", S::local_qp_operation, Nak::none,
   "the translation list of {request} is not aligned to {0} bytes"},
  {key_list_too_long, "key_list_too_long", S::window_bind, Nak::none,
   "{request} has a translation list of {1} entries; key {0:#x} holds {2}"},
  {not_a_window, "not_a_window", S::window_bind, Nak::none,
   "{request} names key {0:#x}, which is not a window of that type in the domain of {qp}"},
  {window_in_use, "window_in_use", S::window_bind, Nak::none,
   "{request} binds type 2 window {0:#x}, which is still bound; invalidate it first"},
  {window_already_free, "window_already_free", S::window_bind, Nak::none,
   "{request} invalidates key {0:#x}, which is already free"},
  {window_of_other_qp, "window_of_other_qp", S::window_bind, Nak::none,
   "{request} invalidates window {0:#x}, which is bound to QP {1:#x}"},
  {window_bad_region, "window_bad_region", S::window_bind, Nak::none,
   "{request} binds window {0:#x} to {2} bytes of lkey {1:#x}, which does not cover them with the rights needed"},
  {empty_window, "empty_window", S::window_bind, Nak::none,
   "{request} binds type 2 window {0:#x} to no bytes"},
  {malformed_key_list, "malformed_key_list", S::local_qp_operation, Nak::none,
   "the translation list of {request} has a wrong offset, count of entries or sum of their bytes"},

  {receive_too_small, "receive_too_small", S::local_length, Nak::invalid_request,
   "a message of at least {0} bytes came for {request}, which holds {1}"},
  {receive_unreadable, "receive_unreadable", S::local_qp_operation, Nak::operation,
   "the bus refused to read {request} from the receive queue of {qp}"},
  {opcode_out_of_sequence, "opcode_out_of_sequence", S::remote_invalid_request, Nak::invalid_request,
   "{qp} got packet opcode {0:#x} at PSN {1:#x}, which cannot follow the packet before it"},
  {packet_length, "packet_length", S::remote_invalid_request, Nak::invalid_request,
   "{qp} has a path MTU of {1}, which does not fit a packet of {0} bytes at this place in a message"},
  {write_length, "write_length", S::remote_invalid_request, Nak::invalid_request,
   "{qp} got {0} bytes for a write that had {1} left"},
  {read_too_long, "read_too_long", S::remote_invalid_request, Nak::invalid_request,
   "{qp} refused a read of {0} bytes; its longest message is {1}"},
  {operation_not_enabled, "operation_not_enabled", S::remote_invalid_request, Nak::invalid_request,
   "{qp} refused a request because its access flags lack {right}"},
  {misaligned_atomic, "misaligned_atomic", S::remote_invalid_request, Nak::invalid_request,
   "{qp} refused an atomic at an address that is {0} bytes past a multiple of {1}"},
  {too_many_reads, "too_many_reads", S::remote_invalid_request, Nak::invalid_request,
   "{qp} got more reads and atomics at once than its max_dest_rd_atomic of {0}"},
  {unknown_xrc_srq, "unknown_xrc_srq", S::remote_invalid_request, Nak::invalid_request,
   "{qp} got a request for SRQ {0:#x}, which is not in its XRC domain"},
  {dc_message_aborted, "dc_message_aborted", S::remote_aborted, Nak::none,
   "{request} holds part of a message from DCI {0:#x}, whose connection was closed"},

  {peer_invalid_request, "peer_invalid_request", S::remote_invalid_request, Nak::none,
   "the peer, QP {0:#x}, refused {request} at PSN {1:#x} as an invalid request"},
  {peer_access_error, "peer_access_error", S::remote_access, Nak::none,
   "the peer, QP {0:#x}, refused {request} at PSN {1:#x} the access to its memory"},
  {peer_operation_error, "peer_operation_error", S::remote_operation, Nak::none,
   "the peer, QP {0:#x}, could not carry out {request} at PSN {1:#x} through a fault of its own"},
  {bad_response, "bad_response", S::bad_response, Nak::none,
   "{request} was answered at PSN {1:#x} by packet opcode {0:#x} with {2} bytes, which does not fit it"},
  {response_length, "response_length", S::local_length, Nak::none,
   "{request} was answered at PSN {2:#x} with {0} bytes where {1} were due"},
  {retries_exceeded, "retries_exceeded", S::retries_exceeded, Nak::none,
   "QP {0:#x} did not acknowledge PSN {1:#x} of {request}, sent once and retried {2} times"},
  {rnr_retries_exceeded, "rnr_retries_exceeded", S::rnr_retries_exceeded, Nak::none,
   "QP {0:#x} had no receive for {request} at PSN {1:#x}, sent once and retried {2} times"},
  {flushed, "flushed", S::flushed, Nak::none,
   "{request} was flushed because {qp} is in an error state"},
  {injected, "injected", S::none, Nak::none,
   "{request} failed with syndrome {0:#x} through an injected fault"},

  {no_receive, "no_receive", S::none, Nak::none,
   "{qp} has no receive posted for the message at PSN {0:#x}"},
  {psn_ahead, "psn_ahead", S::none, Nak::sequence,
   "packet dropped: PSN {0:#x}, {qp} expects {1:#x}"},
  {unasked_response, "unasked_response", S::none, Nak::none,
   "packet dropped: it answers PSN {0:#x}, and {qp} has sent only those before {1:#x}"},
  {unanswerable_duplicate, "unanswerable_duplicate", S::none, Nak::none,
   "packet dropped: PSN {0:#x} is a duplicate, but of no read or atomic that {qp} can answer again"},
  {message_abandoned, "message_abandoned", S::none, Nak::none,
   "message dropped: {qp} got PSN {0:#x} without the packet before it"},
  {no_such_qp, "no_such_qp", S::none, Nak::none,
   "packet dropped: there is no {qp}"},
  {qp_not_receiving, "qp_not_receiving", S::none, Nak::none,
   "packet dropped: {qp} is in state {state}"},
  {wrong_service, "wrong_service", S::none, Nak::none,
   "packet dropped: opcode {0:#x} is not of the transport of {qp}"},
  {qkey_mismatch, "qkey_mismatch", S::none, Nak::none,
   "datagram dropped: Q_Key {0:#x}, {qp} expects {1:#x}"},
  {dc_key_mismatch, "dc_key_mismatch", S::none, Nak::none,
   "packet dropped: DC access key {0:#x}, {qp} expects {1:#x}"},
  {dc_connection_closed, "dc_connection_closed", S::none, Nak::none,
   "packet dropped: {qp} has closed the connection of DCI {0:#x} that PSN {1:#x} belongs to"},
  {wrong_destination, "wrong_destination", S::none, Nak::none,
   "packet for {qp} dropped: the port does not have its destination (link address {0:#x}, VLAN {1}, GID ending in {2:#x})"},
  {not_from_peer, "not_from_peer", S::none, Nak::none,
   "packet dropped: its {address} is {0:#x}, and the path of {qp} has {1:#x}"},
  {wrong_roce_version, "wrong_roce_version", S::none, Nak::none,
   "packet dropped: it is RoCE v{0}, and the GID index of {qp} stands for v{1}"},
  {pkey_mismatch, "pkey_mismatch", S::none, Nak::none,
   "packet for {qp} dropped: P_Key {0:#x} is not of the default partition"},
  {packet_too_long, "packet_too_long", S::none, Nak::none,
   "packet dropped: PSN {0:#x} for {qp} has {1} bytes of payload, and the port's active MTU is {2}"},
  {no_multicast_member, "no_multicast_member", S::none, Nak::none,
   "datagram dropped: no QP has joined the group whose GID ends in {0:#x}"},
  {no_route, "no_route", S::none, Nak::none,
   "packet dropped: the switch has no route to link address {0:#x}"},
  {buffer_overflow, "buffer_overflow", S::none, Nak::none,
   "packet dropped: PSN {0:#x} for {qp} found a full buffer, on Ethernet {pfc}"},
  {bad_icrc, "bad_icrc", S::none, Nak::none,
   "packet dropped: PSN {0:#x} for {qp} has a wrong ICRC"},
  {bad_fcs, "bad_fcs", S::none, Nak::none,
   "frame for {mac} dropped: it has a wrong FCS"},
  {frame_too_long, "frame_too_long", S::none, Nak::none,
   "frame for {mac} dropped: it has {1} bytes, and the port's MTU allows {2}"},
  {malformed_roce_frame, "malformed_roce_frame", S::none, Nak::none,
   "RoCE frame for {mac} dropped: the adapter does not accept its {field}, {2:#x}"},
  {no_flow_rule, "no_flow_rule", S::none, Nak::none,
   "frame for {mac} dropped: no steering rule matches it (VLAN {1}, EtherType {2:#06x})"},
  {dropped_by_rule, "dropped_by_rule", S::none, Nak::none,
   "frame for {mac} dropped, as the steering rule that matches it says (VLAN {1}, EtherType {2:#06x})"},
  {no_receive_for_frame, "no_receive_for_frame", S::none, Nak::none,
   "frame for {mac} dropped: {qp} has no receive posted"},
  {link_down, "link_down", S::none, Nak::none,
   "packet dropped: the link is down (PSN {0:#x})"},
  {injected_drop, "injected_drop", S::none, Nak::none,
   "packet dropped by an injected fault (PSN {0:#x})"},
  {doorbell_ignored, "doorbell_ignored", S::none, Nak::none,
   "doorbell ignored: UAR page {0} has no queue {1:#x} that can take it"},
  {doorbell_before_rts, "doorbell_before_rts", S::none, Nak::none,
   "doorbell ignored: {qp} is in state {state}, and its requests wait for a doorbell in RTS"},
  {cq_overrun, "cq_overrun", S::none, Nak::none,
   "completion lost: all {1} entries of CQ {0:#x} are waiting to be polled"},
  {cq_unwritable, "cq_unwritable", S::none, Nak::none,
   "completion lost: the bus refused to write the ring of CQ {0:#x}"},
  {write_lost, "write_lost", S::none, Nak::none,
   "payload lost: bus address {1:#x} was unmapped while {0} bytes were on their way to it"},

  {doorbell_ahead_of_record, "doorbell_ahead_of_record", S::none, Nak::none,
   "the doorbell of {qp} announces {request}, but its doorbell record counts only {0} slots; write the record first"},
  {send_queue_overrun, "send_queue_overrun", S::none, Nak::none,
   "the doorbell record of {qp} counts {0} slots from {request} on, which is not finished; the send queue has {1}"},
  {wqe_misnumbered, "wqe_misnumbered", S::none, Nak::none,
   "{request} of {qp} states index {0} in its control segment"},
  {wqe_changed_after_doorbell, "wqe_changed_after_doorbell", S::none, Nak::none,
   "{request} of {qp} was changed between its doorbell and its completion: byte {0} was {1:#04x} and is {2:#04x}"},
  {completion_lost, "completion_lost", S::none, Nak::none,
   "the completion for WQE {0} of {qp} is the first that CQ {1:#x} has no room for"},

  {pause_storm, "pause_storm", S::none, Nak::none,
   "pause storm: {first_port} takes no packets of priority {lane}, which has stopped {other_ports}"},
  {fabric_deadlock, "fabric_deadlock", S::none, Nak::none,
   "deadlock in priority {lane}: {first_port} waits for itself, by way of {other_ports}"},
}};
// clang-format on

constexpr bool in_order() {
  for (size_t i = 0; i < kCauses.size(); ++i) {
    if (raw(kCauses[i].cause) != i) return false;
  }
  return true;
}
static_assert(in_order(), "the table is indexed by Cause");

/// Operand 2 of a bounds fault: positive past the region's end, negative before its start.
std::string overhang(uint64_t operand) {
  const bool before = static_cast<int64_t>(operand) < 0;
  const uint64_t bytes = before ? -operand : operand;
  return fmt::format("{} {} {} {}", before ? "starts" : "ends", bytes,
                     bytes == 1 ? "byte" : "bytes", before ? "before" : "past");
}

/// Operand 2 of a rights fault: one bit of `Access`.
std::string_view right_name(uint64_t operand) {
  switch (operand) {
    case 1: return "local_write";
    case 2: return "remote_write";
    case 4: return "remote_read";
    default: return "remote_atomic";
  }
}

/// Operand 0 where a QP cannot receive or cannot send: a `QpState`.
std::string_view idle_state_name(uint64_t operand) {
  constexpr std::array kNames{"RESET", "INIT", "RTR"};
  return operand < kNames.size() ? kNames.at(operand) : "ERR";
}

/// Operand 1 of `malformed_roce_frame`: a `HeaderField`.
std::string_view field_name(uint64_t operand) {
  constexpr std::array kNames{"link version",
                              "link next header",
                              "link packet length",
                              "GRH or IPv6 version",
                              "GRH or IPv6 payload length",
                              "GRH next header",
                              "IP total length",
                              "IP fragment bits",
                              "IP header checksum",
                              "UDP length",
                              "opcode",
                              "pad count",
                              "transport header version",
                              "size of atomic",
                              "ACK syndrome"};
  static_assert(kNames.size() == raw(HeaderField::count));
  return operand < kNames.size() ? kNames.at(operand) : "field";
}

/// Operand 2 of `not_from_peer`: a `PathAddress`.
std::string_view address_name(uint64_t operand) {
  constexpr std::array kNames{"source LID", "source GID's ending", "destination GID's ending"};
  return operand < kNames.size() ? kNames.at(operand) : "address";
}

/// Operand 1 of `buffer_overflow`: whether the priority has PFC.
std::string_view pfc_text(uint64_t operand) {
  return operand != 0 ? "with too little headroom for PFC" : "without PFC";
}

/// Operand 0 of a frame's drop.
std::string mac_text(uint64_t operand) {
  std::array<uint8_t, 6> bytes{};
  be48(0).set(bytes, operand);
  return fmt::format("{:02x}", fmt::join(bytes, ":"));
}

// Operand 0 of a stall has the lane and the number of ports, and each of the others two ports.
constexpr size_t kMostPortsNamed = 6;

std::string port_name(const Reason& reason, size_t index, std::span<const std::string> hosts) {
  return name(FabricPort::of_code(reason.operands.at(1 + index / 2) >> index % 2 * 32), hosts);
}

std::string other_ports(const Reason& reason, std::span<const std::string> hosts) {
  const uint64_t count = reason.operands[0] >> 8;
  std::string text = port_name(reason, 1, hosts);
  for (size_t index = 2; index < std::min(count, kMostPortsNamed); ++index)
    text += (index + 1 == count ? " and " : ", ") + port_name(reason, index, hosts);
  if (count > kMostPortsNamed) text += fmt::format(" and {} more", count - kMostPortsNamed);
  return text;
}

}  // namespace

Reason stall_reason(Cause cause, uint8_t lane, std::span<const FabricPort> ports) {
  Reason reason{cause, {ports.size() << 8 | lane}};
  for (size_t index = 0; index < std::min(ports.size(), kMostPortsNamed); ++index)
    reason.operands.at(1 + index / 2) |= uint64_t{ports[index].code()} << index % 2 * 32;
  return reason;
}

const CauseInfo& info(Cause cause) { return kCauses.at(raw(cause)); }

Syndrome syndrome_of(const Reason& reason) {
  return reason.cause == injected ? static_cast<Syndrome>(reason.operands[0])
                                  : info(reason.cause).syndrome;
}

std::string describe(const Reason& reason, std::string_view qp, std::string_view request,
                     std::span<const std::string> hosts) {
  const auto& [a, b, c, d] = reason.operands;
  return fmt::format(fmt::runtime(info(reason.cause).sentence), a, b, c, d, fmt::arg("qp", qp),
                     fmt::arg("request", request), fmt::arg("overhang", overhang(c)),
                     fmt::arg("right", right_name(c)), fmt::arg("state", idle_state_name(a)),
                     fmt::arg("mac", mac_text(a)), fmt::arg("field", field_name(b)),
                     fmt::arg("address", address_name(c)), fmt::arg("pfc", pfc_text(b)),
                     fmt::arg("lane", a & 0xff),
                     fmt::arg("first_port", port_name(reason, 0, hosts)),
                     fmt::arg("other_ports", other_ports(reason, hosts)));
}

VendorCode find_vendor_code(std::span<const VendorCode> table, const Reason& reason) {
  const auto own = std::ranges::find(table, reason.cause, &VendorCode::cause);
  if (own != table.end()) {
    VendorCode code = *own;
    if (reason.operands[0] != 0) code.vendor = code.first_on_request.value_or(code.vendor);
    return code;
  }
  const auto similar = std::ranges::find(
      table, syndrome_of(reason), [](const VendorCode& row) { return info(row.cause).syndrome; });
  if (similar == table.end()) return {reason.cause};
  return {reason.cause, similar->vendor, similar->hardware, Evidence::assumed};
}

}  // namespace hcasim
