#pragma once

#include "firmware_if/counters.hpp"

namespace hcasim::mlx5 {

/// The queue counters of mlx5_ib, and those of mlx5e that concern RDMA.
inline constexpr auto kCounters = [] {
  using enum Count;
  constexpr auto kEthtool = CounterName::Source::ethtool;
  return std::to_array<CounterName>({
      {"rx_write_requests", sum_of(write_request)},
      {"rx_read_requests", sum_of(read_request)},
      {"rx_atomic_requests", sum_of(atomic_request)},
      {"out_of_buffer", sum_of(no_receive)},
      {"out_of_sequence", sum_of(out_of_sequence)},
      {"duplicate_request", sum_of(duplicate)},
      {"rnr_nak_retry_err", sum_of(rnr_nak)},
      {"packet_seq_err", sum_of(sequence_nak)},
      {"implied_nak_seq_err", sum_of(implied_nak)},
      {"local_ack_timeout_err", sum_of(ack_timeout)},
      {"req_cqe_error", range_of(send_length_error, send_flushed)},
      {"req_cqe_flush_error", sum_of(send_flushed)},
      {"req_remote_invalid_request", sum_of(send_remote_invalid)},
      {"req_remote_access_errors", sum_of(send_remote_access)},
      {"resp_cqe_error", range_of(receive_length_error, receive_flushed)},
      {"resp_cqe_flush_error", sum_of(receive_flushed)},
      {"resp_local_length_error", sum_of(receive_length_error)},
      {"resp_remote_access_errors", sum_of(refused_access)},
      {"np_ecn_marked_roce_packets", sum_of(ecn_marked)},
      {"np_cnp_sent", sum_of(cnp_sent)},
      {"rp_cnp_handled", sum_of(cnp_handled)},
      {"rp_cnp_ignored", sum_of(cnp_ignored)},
      {"rx_icrc_encapsulated", sum_of(bad_crc)},
      {"rx_discards_phy", sum_of(overflow), kEthtool},
      {"tx_pause_ctrl_phy", sum_of(pause_sent), kEthtool},
      {"rx_pause_ctrl_phy", sum_of(pause_received), kEthtool},
  });
}();

}  // namespace hcasim::mlx5
