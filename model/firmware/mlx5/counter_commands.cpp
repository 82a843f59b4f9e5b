// Sets of queue counters, and the counters of congestion control and of the virtual port.

#include "firmware_if/mlx5/counters.hpp"
#include "model/firmware/mlx5/call.hpp"

namespace hcasim::mlx5 {
namespace {

using enum CommandStatus;

struct QueueCounter {
  consteval QueueCounter(std::string_view name, uint32_t bit)
      : counts(counts_named(kCounters, name)), field{bit, 32} {}

  CountSet counts;
  Field field;
};

constexpr auto kQueueCounters = std::to_array<QueueCounter>({
    {"rx_write_requests", 0x80},
    {"rx_read_requests", 0xc0},
    {"rx_atomic_requests", 0x100},
    {"out_of_buffer", 0x180},
    {"out_of_sequence", 0x1c0},
    {"duplicate_request", 0x200},
    {"rnr_nak_retry_err", 0x240},
    {"packet_seq_err", 0x280},
    {"implied_nak_seq_err", 0x2c0},
    {"local_ack_timeout_err", 0x300},
    {"resp_local_length_error", 0x3c0},
    {"resp_cqe_error", 0x480},
    {"req_cqe_error", 0x4a0},
    {"req_remote_invalid_request", 0x500},
    {"req_remote_access_errors", 0x540},
    {"resp_remote_access_errors", 0x560},
    {"resp_cqe_flush_error", 0x5e0},
    {"req_cqe_flush_error", 0x600},
});

QpCounts counts_of(const Call& call, CounterSet set) {
  QpCounts total = call.resources.past_counts[set];
  for (const WorkQueue* queue : call.blocks.queues.in_order()) {
    if (queue->context.counter_set == set)
      std::ranges::transform(total, queue->counts, total.begin(), std::plus());
  }
  return total;
}

void clear_counts(const Call& call, CounterSet set) {
  const QpCounts total = counts_of(call, set);
  QpCounts& past = call.resources.past_counts[set];
  std::ranges::transform(past, total, past.begin(), std::minus());
}

CommandStatus alloc_counters(const Call& call) {
  return call.allocate(call.resources.counter_sets, [&](CounterSet set) {
    clear_counts(call, set);
    return ok;
  });
}

CommandStatus query_counters(const Call& call) {
  constexpr size_t kInputSize = 0x20;
  constexpr size_t kOutputSize = 0x100;
  constexpr Field kClear{0xc0, 1};
  if (call.input.size() < kInputSize) return bad_input_length;
  if (call.output.size() < kOutputSize) return bad_output_length;
  const auto set = Field{0xf8, 8}.get<CounterSet>(call.input);
  if (!call.resources.counter_sets.in_use(set)) return bad_resource;
  const QpCounts total = counts_of(call, set);
  for (const auto& [counts, field] : kQueueCounters)
    field.set(call.output, total_of(counts, total));
  if (kClear.get<bool>(call.input)) clear_counts(call, set);
  return ok;
}

CommandStatus query_congestion_counters(const Call& call) {
  constexpr size_t kOutputSize = 0x110;
  constexpr Field kClear{0x40, 1};
  if (call.output.size() < kOutputSize) return bad_output_length;
  for (const auto& [count, bit] : {std::pair(Count::cnp_ignored, 0xc0U),
                                   {Count::cnp_handled, 0x100},
                                   {Count::ecn_marked, 0x2a0},
                                   {Count::cnp_sent, 0x2e0}}) {
    uint64_t& value = call.port().counts.of(count);
    Field{bit, 64}.set(call.output, value);
    if (kClear.get<bool>(call.input)) value = 0;
  }
  return ok;
}

}  // namespace

CommandStatus destroy_work_queue(const Call& call) {
  if (const WorkQueue* queue = call.blocks.queues.find(call.number<Qpn>())) {
    QpCounts& past = call.resources.past_counts[queue->context.counter_set];
    std::ranges::transform(past, queue->counts, past.begin(), std::plus());
  }
  return destroy<Qpn, &Resources::qps, objects::destroy_queue>(call);
}

std::span<const Row> counter_commands() {
  using C = Command;
  static constexpr auto kRows = std::to_array<Row>({
      {C::alloc_q_counter, "alloc_q_counter", alloc_counters},
      {C::dealloc_q_counter, "dealloc_q_counter",
       release_number<CounterSet, &Resources::counter_sets>},
      {C::query_q_counter, "query_q_counter", query_counters},
      {C::query_cong_statistics, "query_cong_statistics", query_congestion_counters},
      {C::query_vport_counter, "query_vport_counter", accept_unmodelled},
  });
  return kRows;
}

}  // namespace hcasim::mlx5
