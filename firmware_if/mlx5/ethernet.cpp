#include "firmware_if/mlx5/ethernet.hpp"

#include "firmware_if/mlx5/contexts.hpp"

// Fields are given as {first bit, width}, the way the vendor's tables count.
namespace hcasim::mlx5 {
namespace {

/// What an SQ and an RQ state alike.
void work_queue_layout(FieldIo& io, WorkQueueContext& queue, Cqn& cq, uint8_t& log_stride,
                       uint8_t& log_size) {
  using enum WorkQueueState;
  QpContext& qp = queue.qp;
  io.coded({0x8, 4}, queue.state, {{reset, 0}, {ready, 1}, {error, 3}});
  io({0x28, 24}, qp.user_index);
  io({0x48, 24}, cq);
  qp.send_cq = qp.receive_cq = cq;
  io.constant({kRingAt, 4}, 1);  // A cyclic ring.
  io({kRingAt + 0x4, 1}, qp.signed_wqes);
  ring_layout(io, qp.pd, qp.record, log_stride, log_size, qp.pages);
}

/// The outer headers in a set of match parameters that starts at bit `at`.
void headers_layout(FieldIo& io, uint32_t at, FlowKey& key) {
  io({at, 48}, key.smac);
  io({at + 0x30, 16}, key.ethertype);
  io({at + 0x40, 48}, key.dmac);
  io({at + 0x70, 16}, key.vlan_tag);
  io({at + 0x80, 8}, key.ip_protocol);
  io({at + 0x88, 8}, key.traffic_class);
  uint8_t customer_tag = key.tagged & 1;
  uint8_t service_tag = key.tagged >> 1;
  io({at + 0x90, 1}, customer_tag);
  io({at + 0x91, 1}, service_tag);
  key.tagged = service_tag << 1 | customer_tag;
  io({at + 0x93, 4}, key.ip_version);
  io({at + 0xa0, 16}, key.tcp.source);
  io({at + 0xb0, 16}, key.tcp.destination);
  io({at + 0xe0, 16}, key.udp.source);
  io({at + 0xf0, 16}, key.udp.destination);
  io.octets((at + 0x100) / 8, key.source_ip);
  io.octets((at + 0x180) / 8, key.destination_ip);
}

}  // namespace

void sq_layout(FieldIo& io, WorkQueueContext& sq) {
  QpContext& qp = sq.qp;
  qp.receives = ReceiveSource::none;
  io.constant({0x3, 1}, 1);  // Flush in the error state.
  io({0xf0, 16}, sq.rate_index);
  io.coded({0x100, 16}, sq.has_tis, {{false, 0}, {true, 1}});
  io({0x168, 24}, sq.tis);
  io({kRingAt + 0x68, 24}, qp.uar);
  work_queue_layout(io, sq, qp.send_cq, qp.log_sq_stride, qp.log_sq_size);
}

void rq_layout(FieldIo& io, WorkQueueContext& rq) {
  QpContext& qp = rq.qp;
  qp.has_send_queue = false;
  io.coded({0x3, 1}, qp.strip_vlan, {{true, 0}, {false, 1}});
  io.coded({0x4, 4}, qp.receives, {{ReceiveSource::own, 0}});
  io.constant({0xd, 1}, 1);  // Flush in the error state.
  io({0x60, 8}, qp.counter_set);
  work_queue_layout(io, rq, qp.receive_cq, qp.log_rq_stride, qp.log_rq_size);
}

void rate_layout(FieldIo& io, RateLimit& limit) {
  io({0x0, 32}, limit.kbps);
  io({0x20, 32}, limit.burst_bytes);
}

void tis_layout(FieldIo& io, Tdn& domain) { io({0x128, 24}, domain); }

void hash_layout(FieldIo& io, RssHash& hash) {
  io.octets(0x140 / 8, hash.key);
  io({0x280, 1}, hash.ipv6);
  io({0x281, 1}, hash.udp);
  io({0x29c, 4}, hash.fields);
  // Toeplitz. Without fields it does not matter.
  if (!io.reading() || hash.fields != 0) io.coded({0x120, 4}, hash.fields, {{hash.fields, 2}});
}

void tir_layout(FieldIo& io, TirContext& tir) {
  bool spreads = tir.table.has_value();
  io.coded({0x20, 4}, spreads, {{false, 0}, {true, 1}});
  if (spreads) {
    Rqtn table = tir.table.value_or(Rqtn{});
    io({0x108, 24}, table);
    tir.table = table;
    hash_layout(io, tir.hash);
  }
  io({0xe8, 24}, tir.queue);
  // The field is called self_lb_block, but the kernel sets its bits to allow.
  io({0x126, 1}, tir.own_multicast);
  io({0x127, 1}, tir.own_unicast);
  io({0x128, 24}, tir.domain);
}

void offloads_layout(FieldIo& io, Limits& limits) {
  io.constant({0x0, 1}, 1);  // Checksums.
  io.constant({0x1, 1}, 1);  // VLAN stripping.
  io.constant({0x8, 1}, 1);  // A TIR's loopback can be changed.
  io.constant({0xb, 5}, kLogLongestLso);
  io.constant({0x14, 4}, rqt::kMaxLogSize);
  io.coded({0x12, 2}, limits.needs_inline_header, {{true, 0}, {false, 2}});
}

void flow_table_name_layout(FieldIo& io, FlowTableName& name) {
  using enum FlowPoint;
  io.coded({0x80, 8}, name.point, {{receive, 0}, {sniff_received, 5}, {sniff_sent, 6}});
  io({0xa8, 24}, name.id);
}

void flow_group_layout(FieldIo& io, FlowGroupContext& group) {
  io({0xe0, 32}, group.first);
  io({0x120, 32}, group.last);
  io.constant({0x1ff, 1}, group.mask != FlowKey{});  // The outer headers count.
  headers_layout(io, 8 * flow::kMaskAt, group.mask);
}

void flow_table_layout(FieldIo& io, FlowTableContext& table) {
  bool forwards = table.next.has_value();
  FlowTableId next = table.next.value_or(FlowTableId{});
  io.coded({0x4, 4}, forwards, {{false, 0}, {true, 1}});
  io({0x8, 8}, table.level);
  io({0x18, 8}, table.log_size);
  io({0x28, 24}, next);
  if (forwards) table.next = next;
}

void flow_entry_layout(FieldIo& io, FlowEntryContext& entry) {
  io({0x20, 32}, entry.group);
  io({0x48, 24}, entry.flow_tag);
  io.coded({0x70, 16}, entry.drops, {{true, 0x2}, {false, 0x4}});
  io({0x88, 24}, entry.destination_count);
  headers_layout(io, 0x200, entry.value);
}

void flow_destination_layout(FieldIo& io, FlowDestination& destination) {
  using enum FlowDestination::Kind;
  io.coded({0x0, 8}, destination.kind, {{table, 1}, {tir, 2}});
  io({0x8, 24}, destination.number);
}

}  // namespace hcasim::mlx5
