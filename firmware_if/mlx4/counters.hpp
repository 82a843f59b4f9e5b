#pragma once

#include "firmware_if/counters.hpp"

namespace hcasim::mlx4 {

/// The diagnostic counters of mlx4_ib, and those of mlx4_en that concern RDMA.
inline constexpr auto kCounters = [] {
  using enum Count;
  constexpr auto kEthtool = CounterName::Source::ethtool;
  return std::to_array<CounterName>({
      {"sq_num_lle", sum_of(send_length_error)},
      {"sq_num_lqpoe", sum_of(send_operation_error)},
      {"sq_num_lpe", sum_of(send_protection_error)},
      {"sq_num_wrfe", sum_of(send_flushed)},
      {"sq_num_mwbe", sum_of(send_bind_error)},
      {"sq_num_bre", sum_of(send_bad_response)},
      {"sq_num_rire", sum_of(send_remote_invalid)},
      {"sq_num_rae", sum_of(send_remote_access)},
      {"sq_num_roe", sum_of(send_remote_operation)},
      {"sq_num_tree", sum_of(send_retries_exceeded)},
      {"sq_num_rree", sum_of(send_rnr_retries_exceeded)},
      {"sq_num_rnr", sum_of(rnr_nak)},
      {"sq_num_oos", sum_of(sequence_nak)},
      {"sq_num_to", sum_of(ack_timeout)},
      {"rq_num_lle", sum_of(receive_length_error)},
      {"rq_num_lqpoe", sum_of(receive_operation_error)},
      {"rq_num_lpe", sum_of(receive_protection_error)},
      {"rq_num_wrfe", sum_of(receive_flushed)},
      {"rq_num_rire", sum_of(refused_invalid)},
      {"rq_num_rae", sum_of(refused_access)},
      {"rq_num_rnr", sum_of(no_receive)},
      {"rq_num_oos", sum_of(out_of_sequence)},
      {"rq_num_dup", sum_of(duplicate)},
      {"num_cqovf", sum_of(cq_overrun)},
      {"rx_over_errors", sum_of(overflow), kEthtool},
      {"tx_pause", sum_of(pause_sent), kEthtool},
      {"rx_pause", sum_of(pause_received), kEthtool},
  });
}();

}  // namespace hcasim::mlx4
