#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "firmware_if/fabric_port.hpp"

namespace hcasim {

/// The syndrome byte of an error CQE. Both families use these values.
enum class Syndrome : uint8_t {
  none = 0x00,
  local_length = 0x01,
  local_qp_operation = 0x02,
  local_protection = 0x04,
  flushed = 0x05,
  window_bind = 0x06,
  bad_response = 0x10,
  local_access = 0x11,
  remote_invalid_request = 0x12,
  remote_access = 0x13,
  remote_operation = 0x14,
  retries_exceeded = 0x15,
  rnr_retries_exceeded = 0x16,
  remote_aborted = 0x22,
};

/// The codes of a NAK in the acknowledgement header.
enum class Nak : uint8_t {
  sequence = 0,
  invalid_request = 1,
  access = 2,
  operation = 3,
  none = 0xff
};

/// Everything that can go wrong. reason.cpp gives each its sentence and its operands.
enum class Cause : uint8_t {
  // A send WQE that cannot be carried out.
  unknown_opcode,
  opcode_not_for_service,
  malformed_wqe,
  wqe_signature,
  wqe_changed,
  wqe_unreadable,
  inline_response_buffer,
  unknown_source_gid,
  message_too_long,
  atomic_length,
  unknown_atomic_size,
  frame_too_short,
  missing_inline_header,
  // Reading local memory.
  gather_unknown_key,
  gather_freed_key,
  gather_wrong_domain,
  gather_out_of_bounds,
  gather_bus_fault,
  // Writing local memory.
  scatter_unknown_key,
  scatter_freed_key,
  scatter_wrong_domain,
  scatter_no_right,
  scatter_out_of_bounds,
  scatter_bus_fault,
  // A peer's access to this adapter's memory.
  remote_unknown_key,
  remote_freed_key,
  remote_wrong_domain,
  remote_wrong_qp,
  remote_no_right,
  remote_out_of_bounds,
  remote_read_bus_fault,
  remote_write_bus_fault,
  remote_invalidate_refused,
  // Binding and invalidating keys.
  key_list_misaligned,
  key_list_too_long,
  not_a_window,
  window_in_use,
  window_already_free,
  window_of_other_qp,
  window_bad_region,
  empty_window,
  malformed_key_list,
  // Other requests that a responder refuses.
  receive_too_small,
  receive_unreadable,
  opcode_out_of_sequence,
  packet_length,
  write_length,
  read_too_long,
  operation_not_enabled,
  misaligned_atomic,
  too_many_reads,
  unknown_xrc_srq,
  dc_message_aborted,
  // What a requester learns from its peer, or from silence.
  peer_invalid_request,
  peer_access_error,
  peer_operation_error,
  bad_response,
  response_length,
  retries_exceeded,
  rnr_retries_exceeded,
  flushed,
  injected,
  // Things dropped or put off, with no completion.
  no_receive,
  psn_ahead,
  unasked_response,
  unanswerable_duplicate,
  message_abandoned,
  no_such_qp,
  qp_not_receiving,
  wrong_service,
  qkey_mismatch,
  dc_key_mismatch,
  dc_connection_closed,
  wrong_destination,
  not_from_peer,
  wrong_roce_version,
  pkey_mismatch,
  packet_too_long,
  no_multicast_member,
  no_route,
  buffer_overflow,
  bad_icrc,
  bad_fcs,
  frame_too_long,
  malformed_roce_frame,
  no_flow_rule,
  dropped_by_rule,
  no_receive_for_frame,
  link_down,
  injected_drop,
  doorbell_ignored,
  doorbell_before_rts,
  cq_overrun,
  cq_unwritable,
  write_lost,
  // Mistakes that hardware lets pass, found by the queue checks.
  doorbell_ahead_of_record,
  send_queue_overrun,
  wqe_misnumbered,
  wqe_changed_after_doorbell,
  completion_lost,
  // A fabric that stands still.
  pause_storm,
  fabric_deadlock,
  count,
};

/// What can be wrong with the headers of an RDMA packet, in the order of the wire.
enum class HeaderField : uint8_t {
  link_version,
  link_next_header,
  link_length,
  grh_version,
  grh_length,
  grh_next_header,
  ip_length,
  ip_fragment,
  ip_checksum,
  udp_length,
  opcode,
  pad_count,
  transport_version,
  atomic_size,
  ack_syndrome,
  count,
};

/// What a connected QP compares with its path.
enum class PathAddress : uint8_t { source_lid, source_gid, destination_gid };

struct Reason {
  Cause cause;
  std::array<uint64_t, 4> operands{};
};

/// For a cause that names ports. The first six are kept, and the number of all.
Reason stall_reason(Cause cause, uint8_t lane, std::span<const FabricPort> ports);

/// The result of a check: nothing, or why it failed.
using Fault = std::optional<Reason>;

/// For a condition that has no use for the reason.
constexpr bool is_fault(const Fault& fault) { return fault.has_value(); }

/// What the InfiniBand specification makes of a cause, on either family.
struct CauseInfo {
  Cause cause;
  std::string_view name;
  Syndrome syndrome;
  /// What a reliable responder answers.
  Nak nak;
  /// An fmt string over the operands, `{qp}` and `{request}`.
  std::string_view sentence;
};

const CauseInfo& info(Cause cause);
Syndrome syndrome_of(const Reason& reason);

/// The reason as a sentence. The device knows numbers only, so the caller says what to call the QP
/// ("QP b"), the request ("wr_id 7") and the hosts.
std::string describe(const Reason& reason, std::string_view qp, std::string_view request,
                     std::span<const std::string> hosts = {});

enum class Evidence : uint8_t {
  /// A real adapter wrote these codes for this cause.
  seen,
  /// They follow a pattern in what real adapters wrote.
  inferred,
  /// No source confirms them.
  assumed,
};

/// What a family adds to the syndrome of a cause.
struct VendorCode {
  Cause cause;
  uint8_t vendor = 0;
  /// mlx5 only.
  uint8_t hardware = 0;
  Evidence evidence = Evidence::assumed;
  uint8_t hardware_type = 0;
  /// Takes the place of `vendor` in a queue's first flush after software has asked for the error
  /// state. The reason's first operand is then 1.
  std::optional<uint8_t> first_on_request = std::nullopt;
};

/// The row for this reason. A cause without one borrows the first row that has its syndrome.
VendorCode find_vendor_code(std::span<const VendorCode> table, const Reason& reason);

}  // namespace hcasim
