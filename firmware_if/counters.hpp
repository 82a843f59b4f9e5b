#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "firmware_if/reason.hpp"

namespace hcasim {

/// What an adapter counts. Each family adds these up under names of its own.
enum class Count : uint8_t {
  // For each QP: requests carried out,
  write_request,
  read_request,
  atomic_request,
  // what else the responder met,
  no_receive,
  out_of_sequence,
  duplicate,
  refused_invalid,
  refused_access,
  // what the requester met,
  rnr_nak,
  sequence_nak,
  implied_nak,
  ack_timeout,
  // and error completions.
  send_length_error,
  send_operation_error,
  send_protection_error,
  send_bind_error,
  send_bad_response,
  send_remote_invalid,
  send_remote_access,
  send_remote_operation,
  send_retries_exceeded,
  send_rnr_retries_exceeded,
  send_other_error,
  send_flushed,
  receive_length_error,
  receive_operation_error,
  receive_protection_error,
  receive_other_error,
  receive_flushed,

  // For the port only.
  sent_words,
  received_words,
  sent_unicast,
  received_unicast,
  sent_multicast,
  received_multicast,
  send_wait_cycles,
  send_discard,
  bad_crc,
  overflow,
  pause_sent,
  pause_received,
  ecn_marked,
  cnp_sent,
  cnp_handled,
  cnp_ignored,
  link_downed,
  cq_overrun,
  end,
};

inline constexpr Count kFirstPortCount = Count::sent_words;

/// A bit for each Count.
using CountSet = uint64_t;

template <class... Counts>
constexpr CountSet sum_of(Counts... counts) {
  return ((CountSet{1} << static_cast<int>(counts)) | ...);
}

/// From `first` to `last`, inclusive.
constexpr CountSet range_of(Count first, Count last) { return 2 * sum_of(last) - sum_of(first); }

constexpr uint64_t total_of(CountSet set, std::span<const uint64_t> counts) {
  uint64_t total = 0;
  for (size_t count = 0; count < counts.size(); ++count)
    total += (set >> count & 1) * counts[count];
  return total;
}

/// A counter as Linux shows it.
struct CounterName {
  /// The folder under /sys/class/infiniband/DEVICE/ports/1, or `ethtool -S`.
  enum class Source : uint8_t { counters, hw_counters, ethtool };

  std::string_view name;
  CountSet counts;
  Source source = Source::hw_counters;
};

/// The table must have the name.
consteval CountSet counts_named(std::span<const CounterName> table, std::string_view name) {
  return std::ranges::find(table, name, &CounterName::name)->counts;
}

/// The port counters of the InfiniBand specification, which both families have.
inline constexpr auto kPortCounters = [] {
  using enum Count;
  auto all = std::to_array<CounterName>({
      {"port_xmit_data", sum_of(sent_words)},
      {"port_rcv_data", sum_of(received_words)},
      {"port_xmit_packets", sum_of(sent_unicast, sent_multicast)},
      {"port_rcv_packets", sum_of(received_unicast, received_multicast)},
      {"unicast_xmit_packets", sum_of(sent_unicast)},
      {"unicast_rcv_packets", sum_of(received_unicast)},
      {"multicast_xmit_packets", sum_of(sent_multicast)},
      {"multicast_rcv_packets", sum_of(received_multicast)},
      {"port_xmit_wait", sum_of(send_wait_cycles)},
      {"port_xmit_discards", sum_of(send_discard)},
      {"port_rcv_errors", sum_of(bad_crc)},
      {"link_downed", sum_of(link_downed)},
  });
  for (CounterName& counter : all) counter.source = CounterName::Source::counters;
  return all;
}();

constexpr Count count_of_error(bool is_send, Syndrome syndrome) {
  using enum Count;
  switch (syndrome) {
    case Syndrome::local_length: return is_send ? send_length_error : receive_length_error;
    case Syndrome::local_qp_operation:
      return is_send ? send_operation_error : receive_operation_error;
    case Syndrome::local_protection:
      return is_send ? send_protection_error : receive_protection_error;
    case Syndrome::flushed: return is_send ? send_flushed : receive_flushed;
    default: break;
  }
  if (!is_send) return receive_other_error;
  switch (syndrome) {
    case Syndrome::window_bind: return send_bind_error;
    case Syndrome::bad_response: return send_bad_response;
    case Syndrome::remote_invalid_request: return send_remote_invalid;
    case Syndrome::remote_access: return send_remote_access;
    case Syndrome::remote_operation: return send_remote_operation;
    case Syndrome::retries_exceeded: return send_retries_exceeded;
    case Syndrome::rnr_retries_exceeded: return send_rnr_retries_exceeded;
    default: return send_other_error;
  }
}

}  // namespace hcasim
