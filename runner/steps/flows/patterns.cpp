#include "runner/steps/flows/patterns.hpp"

#include <cmath>
#include <random>

namespace hcasim::runner {

// The standard's distributions are not used: they differ from one library to the next.
Transfers Arrivals::draw(HostList senders, HostList receivers) const {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const double mean_gap_ns = sizes.mean() * scale * 8 / gbps;
  constexpr double kLatestNs = static_cast<double>(type::kLongestTime) / kNanosecond;
  Transfers transfers(count);
  double ns = 0;
  for (Transfer& transfer : transfers) {
    transfer.start = static_cast<Time>(std::min(ns, kLatestNs)) * kNanosecond;
    ns -= mean_gap_ns * std::log(1 - uniform());
    transfer.bytes =
        std::llround(std::clamp<double>(sizes.quantile(uniform()) * scale, 1, kLargestFlow));
    transfer.from = senders[random() % senders.size()];
    do {
      transfer.to = receivers[random() % receivers.size()];
    } while (transfer.to == transfer.from);
  }
  return transfers;
}

Transfers all_to_all(HostList hosts, uint64_t bytes_to_each) {
  Transfers transfers;
  for (size_t from = 0; from < hosts.size(); ++from) {
    for (size_t ahead = 1; ahead < hosts.size(); ++ahead) {
      transfers.push_back({hosts[from], hosts[(from + ahead) % hosts.size()], bytes_to_each});
    }
  }
  return transfers;
}

Transfers ring_all_reduce(HostList hosts, uint64_t vector_bytes) {
  const uint32_t chunks = 2 * (hosts.size() - 1);
  const uint64_t bytes = chunks * divide_up(vector_bytes, uint64_t{hosts.size()});
  Transfers transfers;
  for (size_t from = 0; from < hosts.size(); ++from) {
    transfers.push_back({hosts[from], hosts[(from + 1) % hosts.size()], bytes, 0, {}, chunks});
  }
  return transfers;
}

}  // namespace hcasim::runner
