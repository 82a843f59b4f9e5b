#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "firmware_if/address.hpp"
#include "firmware_if/numbers.hpp"

// What firmware commands say about each kind of object, in terms that hold for both families.
// mlx4/contexts.cpp and mlx5/contexts.cpp place the members in their mailboxes.
namespace hcasim {

/// Rights to memory, numbered as `ibv_access_flags`.
enum class Access : uint8_t {
  local_read = 0,
  local_write = 1,
  remote_write = 2,
  remote_read = 4,
  remote_atomic = 8,
  bind = 16,
};
constexpr Access operator|(Access a, Access b) { return static_cast<Access>(raw(a) | raw(b)); }
constexpr bool allows(Access granted, Access wanted) { return (raw(wanted) & ~raw(granted)) == 0; }

/// How a context names its memory. The page addresses follow it (mlx5) or lie in the adapter's
/// translation table (mlx4).
struct PageLayout {
  uint8_t log_page_size = kLogPageSize;
  /// Where a ring starts in its first page, in 64ths of a page.
  uint8_t ring_offset = 0;
  /// Byte offset of the first entry in the translation table.
  uint64_t table_offset = 0;
};

struct KeyContext {
  Pdn pd{};
  uint8_t tag = 0;
  uint64_t start = 0;
  uint64_t length = 0;
  Access access = Access::local_read;
  /// A window has no pages: it is bound to part of a region, or given a list of such parts.
  bool window = false;
  /// Each part in the list is as long as a page of `pages`.
  bool equal_parts = false;
  /// A physical key has no pages either: its addresses are those of the bus.
  bool physical = false;
  /// Its start and length do not count.
  bool whole_bus = false;
  /// A privileged QP can give this region other pages and rights.
  bool changeable = false;
  /// A type 2 window is tied to a QP, and can be invalidated. A peer can invalidate such a region.
  bool type2 = false;
  bool free = false;
  uint32_t list_capacity = 1;
  PageLayout pages;
};

struct EqContext {
  uint8_t log_size = 0;
  Uar uar{};
  uint16_t vector = 0;
  PageLayout pages;
};

struct Moderation {
  uint16_t count = 0;
  uint16_t period_us = 0;
};

/// Whether CQEs that back up are compressed, and what a mini CQE then has beside its byte count.
enum class CqeCompression : uint8_t { none, hash, checksum, checksum_and_index };

struct CqContext {
  uint8_t log_size = 0;
  uint8_t cqe_size = 64;
  Uar uar{};
  Eqn eq{};
  BusAddress record = 0;
  bool timestamps = false;
  bool ignore_overrun = false;
  /// Every CQE is written to the ring's first entry.
  bool collapsed = false;
  CqeCompression compression = CqeCompression::none;
  Moderation moderation;
  PageLayout pages;
};

struct SrqContext {
  Pdn pd{};
  uint8_t log_size = 0;
  uint8_t log_stride = 5;
  BusAddress record = 0;
  /// An event is raised when fewer receives than this remain; 0 asks for none.
  uint16_t limit = 0;
  /// WQEs are taken in the ring's order, whatever their links say.
  bool cyclic = false;
  // An XRC SRQ completes to a CQ of its own.
  Xrcdn xrcd{};
  Cqn cq{};
  uint32_t user_index = 0;
  PageLayout pages;
};

/// A `raw` QP sends and receives whole Ethernet frames. On `dc`, the dynamically connected
/// transport, each request of an initiator (DCI) names its target (DCT).
enum class Service : uint8_t { rc, uc, ud, xrc, raw, dc };

constexpr bool is_connected(Service service) {
  return service != Service::ud && service != Service::raw;
}

constexpr bool is_reliable(Service service) {
  return service == Service::rc || service == Service::xrc || service == Service::dc;
}

/// Numbered as in the QP context of both families.
enum class QpState : uint8_t { reset, init, rtr, rts, sq_error, sq_drained, error, sq_draining };

constexpr std::string_view name(QpState state) {
  constexpr std::array<std::string_view, 8> kNames{"reset", "init", "rtr", "rts",
                                                   "sqe",   "sqd",  "err", "sq_draining"};
  return kNames[raw(state) % kNames.size()];
}

enum class ReceiveSource : uint8_t { own, shared, none };

/// QP0 and QP1 are datagram QPs that have those numbers on the wire, whatever software calls them.
/// A `registration` QP has no peer. It only changes keys, of any domain.
enum class QpRole : uint8_t { plain, subnet_management, general_services, registration };

struct QpContext {
  // Fixed when the QP is made.
  Service service = Service::rc;
  QpRole role = QpRole::plain;
  /// The kernel's own, whose WQEs may hold bus addresses.
  bool privileged = false;
  Pdn pd{};
  Uar uar{};
  uint32_t user_index = 0;
  Cqn send_cq{};
  Cqn receive_cq{};
  bool has_send_queue = true;
  uint8_t log_sq_size = 0;
  uint8_t log_sq_stride = 6;
  ReceiveSource receives = ReceiveSource::own;
  uint8_t log_rq_size = 0;
  uint8_t log_rq_stride = 4;
  Srqn srq{};
  Xrcdn xrcd{};
  BusAddress record = 0;
  /// The longest response or message that is delivered inside its CQE.
  uint8_t requester_scatter = 0;
  uint8_t responder_scatter = 0;
  bool signed_wqes = false;
  bool block_multicast_loopback = false;
  // Raw Ethernet only.
  bool strip_vlan = false;
  /// A received frame ends with its FCS.
  bool keeps_fcs = false;
  bool needs_inline_header = false;
  /// Frames do not loop back to receivers of the same domain.
  Tdn transport_domain{};
  // A DCT serves the initiators that know its key, and counts the others' packets.
  bool dc_target = false;
  uint64_t dc_key = 0;
  uint32_t dc_key_violations = 0;
  PageLayout pages;

  // Set on the way to RTS.
  QpState state = QpState::reset;
  CounterSet counter_set{};
  uint32_t qkey = 0;
  Access remote_access = Access::local_read;
  uint8_t log_mtu = 12;
  uint8_t log_max_message = 30;
  Qpn remote_qpn{};
  /// Counted from 1.
  uint8_t port = 1;
  /// Decides where the path's fields lie, so it is set before a context is unpacked.
  LinkType link = LinkType::infiniband;
  Path path;
  /// mlx4 names the path's VLAN by its place in the port's table.
  std::optional<uint8_t> vlan_index;
  Psn receive_psn{};
  uint8_t log_max_reads_in = 0;
  uint8_t min_rnr_timer = 0;
  Psn send_psn{};
  uint8_t log_max_reads_out = 0;
  uint8_t log_ack_interval = 8;
  uint8_t ack_timeout = 0;
  uint8_t retry_count = 0;
  uint8_t rnr_retry = 0;

  uint64_t sq_bytes() const { return has_send_queue ? 1ULL << (log_sq_size + log_sq_stride) : 0; }
  uint64_t rq_bytes() const {
    return receives == ReceiveSource::own ? 1ULL << (log_rq_size + log_rq_stride) : 0;
  }
};

/// Each is a firmware command.
enum class Transition : uint8_t {
  reset_to_init,
  init_to_init,
  init_to_rtr,
  rtr_to_rts,
  rts_to_rts,
  sqe_to_rts,
  rts_to_sqd,
  sqd_to_sqd,
  sqd_to_rts,
  to_error,
  to_reset,
};

/// The bits of the optional-parameter mask, which both families share.
namespace optional_parameter {
inline constexpr uint32_t kRemoteAccess = 1U << 1 | 1U << 2 | 1U << 3;
inline constexpr uint32_t kQkey = 1U << 5;
inline constexpr uint32_t kRnrTimer = 1U << 6;
inline constexpr uint32_t kPath = 1U << 7;
inline constexpr uint32_t kMaxReadsOut = 1U << 8;
inline constexpr uint32_t kMaxReadsIn = 1U << 9;
inline constexpr uint32_t kRetryCount = 1U << 12;
inline constexpr uint32_t kRnrRetry = 1U << 13;
inline constexpr uint32_t kAckTimeout = 1U << 14;
}  // namespace optional_parameter

/// Packet pacing.
struct RateLimit {
  /// 0 is no limit.
  uint32_t kbps = 0;
  uint32_t burst_bytes = 0;

  bool operator==(const RateLimit&) const = default;
};

struct QpChange {
  Transition transition;
  QpContext context;
  uint32_t optional_parameters = 0;
  /// Raise an event once the send queue has drained.
  bool notify_drained = false;
  /// For a raw Ethernet QP on mlx5.
  std::optional<RateLimit> rate_limit = std::nullopt;
};

/// What the adapter reports that it can hold.
struct Limits {
  uint8_t log_max_qps = 17;
  uint8_t log_max_queue_size = 14;
  uint8_t log_max_cqs = 16;
  uint8_t log_max_cq_size = 22;
  uint8_t log_max_srqs = 16;
  uint8_t log_max_srq_size = 14;
  uint8_t log_max_keys = 19;
  uint8_t log_max_pds = 15;
  uint8_t log_max_reads = 4;
  uint8_t log_max_message = 30;
  uint16_t max_send_wqe_bytes = 1008;
  uint16_t max_receive_wqe_bytes = 512;
  /// mlx5: a raw send must have its Ethernet header in the WQE.
  bool needs_inline_header = false;
};

/// Who the port is. A subnet manager or the factory would have set these.
struct PortIdentity {
  LinkType link = LinkType::infiniband;
  uint64_t guid = 0;
  uint16_t lid = 0;
  uint8_t lmc = 0;
  Mac mac{};
  uint64_t gid_prefix = kDefaultGidPrefix;
};

/// Where an adapter starts numbering its QPs and keys. Neighbours start apart, so that a program
/// that mixes up its own number with its peer's does not work by luck.
constexpr uint32_t number_stagger(const PortIdentity& port, uint8_t log_count) {
  return 0x100 * (port.guid % 16) % (1U << log_count);
}
constexpr uint32_t first_qpn(const PortIdentity& port, const Limits& limits) {
  return 0x48 + number_stagger(port, limits.log_max_qps);
}
constexpr uint32_t first_key_index(const PortIdentity& port, const Limits& limits) {
  return 0x10 + number_stagger(port, limits.log_max_keys);
}

struct FirmwareVersion {
  uint16_t major = 0;
  uint16_t minor = 0;
  uint16_t patch = 0;
};

/// The status of a firmware command. Both families use these values.
enum class CommandStatus : uint8_t {
  ok = 0x00,
  internal_error = 0x01,
  bad_opcode = 0x02,
  bad_parameter = 0x03,
  bad_system_state = 0x04,
  bad_resource = 0x05,
  resource_busy = 0x06,
  limit_exceeded = 0x08,
  bad_resource_state = 0x09,
  bad_index = 0x0a,
  bad_qp_state = 0x10,
  /// mlx4 only: a window is still bound to the region.
  region_bound = 0x21,
  /// More CQEs are waiting than the new ring would hold.
  bad_size = 0x40,
  // mlx5 only.
  bad_input_length = 0x50,
  bad_output_length = 0x51,
};

inline constexpr size_t kGidTableSize = 128;
/// Bytes of a BlueFlame register: two buffers, used in turn.
inline constexpr uint32_t kBlueFlameRegisterSize = 512;

}  // namespace hcasim
