#pragma once

#include "firmware_if/field_io.hpp"
#include "firmware_if/formats/contexts.hpp"
#include "firmware_if/formats/rss.hpp"

// The objects behind a raw Ethernet QP and its steering rules. A send queue (SQ) sends through a
// TIS, and flow table entries lead through a TIR to a receive queue (RQ).
namespace hcasim::mlx5 {

enum class Tisn : uint32_t {};
enum class Tirn : uint32_t {};
enum class Rqtn : uint32_t {};
enum class FlowTableId : uint32_t {};
enum class FlowGroupId : uint32_t {};

enum class WorkQueueState : uint8_t { reset = 0, ready = 1, error = 3 };

/// An SQ or an RQ: one half of a QP. Their numbers are from the QPs' range.
struct WorkQueueContext {
  WorkQueueState state = WorkQueueState::reset;
  QpContext qp{.service = Service::raw, .log_max_message = 12, .link = LinkType::ethernet};
  Tisn tis{};
  /// An SQ without one is for NOPs.
  bool has_tis = true;
  /// An SQ's entry in the table of rates.
  uint16_t rate_index = 0;
};

struct TirContext {
  Qpn queue{};
  Tdn domain{};
  /// It takes frames that were sent from its own domain.
  bool own_unicast = false;
  bool own_multicast = false;
  /// If set, the hash chooses a queue from this table.
  std::optional<Rqtn> table;
  RssHash hash;
};

/// The command that creates a table of RQs.
namespace rqt {
inline constexpr uint32_t kMaxLogSize = 11;
inline constexpr Field kCapacity{0x1b0, 16};
inline constexpr Field kSize{0x1d0, 16};
constexpr Field entry(uint32_t index) { return be24(0x111 + 4 * index); }
}  // namespace rqt

/// The command that sets an entry of the table of rates. Entry 0 stands for no limit.
namespace rate_table {
inline constexpr uint16_t kEntries = 128;
inline constexpr size_t kCommandSize = 0x40;
inline constexpr Field kIndex = be16(10);
inline constexpr size_t kEntryAt = 0x10;
inline constexpr uint32_t kLeastKbps = 1;
constexpr uint32_t most_kbps(double link_gbps) { return std::min(link_gbps * 1e6, 4e9); }
}  // namespace rate_table

/// Where the contexts of all four lie in their commands.
inline constexpr size_t kEthernetContextAt = 0x20;
inline constexpr size_t kCreateTisSize = 0xc0;
/// In MODIFY_SQ and MODIFY_RQ: the state that the driver believes the queue to be in.
inline constexpr Field kPresentState = bits(be8(8), 4, 4);

// In the commands that modify a TIR, an RQT, an SQ or an RQ: what is to change.
inline constexpr Field kChangesLoopback = bits(be32(0x14), 4);
inline constexpr Field kChangesHash = bits(be32(0x14), 2);
inline constexpr Field kChangesVlanStripping = bits(be32(0x14), 1);
inline constexpr Field kChangesRate = bits(be32(0x14), 0);
inline constexpr Field kChangesCounterSet = bits(be32(0x14), 3);
/// Of a send that the adapter cuts into frames.
inline constexpr uint8_t kLogLongestLso = 18;

void sq_layout(FieldIo& io, WorkQueueContext& sq);
void rq_layout(FieldIo& io, WorkQueueContext& rq);
void rate_layout(FieldIo& io, RateLimit& limit);
void tis_layout(FieldIo& io, Tdn& domain);
/// The part of a TIR's context.
void hash_layout(FieldIo& io, RssHash& hash);
void tir_layout(FieldIo& io, TirContext& tir);
/// The capabilities that `query_hca_cap::kEthernetOffloads` asks for.
void offloads_layout(FieldIo& io, Limits& limits);

/// The table that a flow command is about.
struct FlowTableName {
  FlowPoint point = FlowPoint::receive;
  FlowTableId id{};
};

struct FlowTableContext {
  uint8_t level = 0;
  uint8_t log_size = 0;
  /// Where the frames go that no entry matches.
  std::optional<FlowTableId> next;
};

/// A range of a table's entries, which share a mask.
struct FlowGroupContext {
  uint32_t first = 0;
  uint32_t last = 0;
  FlowKey mask;
};

struct FlowEntryContext {
  FlowGroupId group{};
  uint32_t flow_tag = 0;
  bool drops = false;
  uint32_t destination_count = 0;
  FlowKey value;
};

struct FlowDestination {
  enum class Kind : uint8_t { table, tir };
  Kind kind = Kind::tir;
  uint32_t number = 0;
};

namespace flow {
inline constexpr size_t kCommandSize = 0x40;
/// Assumed.
inline constexpr uint8_t kMaxLogTableSize = 24;
inline constexpr size_t kTableContextAt = 0x18;
inline constexpr Field kModifyNext = bits(be16(14), 0);
/// The modifier of SET_FLOW_TABLE_ROOT that leaves no root, and of SET_FLOW_TABLE_ENTRY that
/// replaces an entry.
inline constexpr uint16_t kDisconnect = 1;
inline constexpr uint16_t kReplace = 1;
inline constexpr Field kGroupId = be32(0x18);
inline constexpr size_t kCreateGroupSize = 0x400;
/// A group's mask, over every field that a real adapter can match.
inline constexpr size_t kMaskAt = 0x40;
inline constexpr size_t kMaskSize = 0x200;
inline constexpr Field kIndex = be32(0x20);
/// The entry may lead to a table of its own level, or a lower one.
inline constexpr Field kAnyLevel = bits(be32(0x18), 31);
inline constexpr size_t kEntryAt = 0x40;
inline constexpr size_t kDestinationsAt = 0x340;
inline constexpr size_t kDestinationSize = 8;
}  // namespace flow

// These two start at the command's first byte.
void flow_table_name_layout(FieldIo& io, FlowTableName& name);
void flow_group_layout(FieldIo& io, FlowGroupContext& group);
void flow_table_layout(FieldIo& io, FlowTableContext& table);
void flow_entry_layout(FieldIo& io, FlowEntryContext& entry);
void flow_destination_layout(FieldIo& io, FlowDestination& destination);

}  // namespace hcasim::mlx5
