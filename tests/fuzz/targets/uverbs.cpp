// The bytes choose a family and a link, and then are a process's calls to uverbs and rdma_cm files.
// Once it has closed them, nothing of it may be left in the kernel or the adapter.

#include <ranges>

#include "tests/fuzz/targets/uverbs/cm_seeds.hpp"
#include "tests/fuzz/targets/uverbs/direct_seeds.hpp"
#include "tests/fuzz/targets/uverbs/ethernet_seeds.hpp"

namespace hcasim::fuzz {

std::vector<Input> seeds() {
  std::vector<Input> all;
  for (uint8_t kind = 0; kind < Session::kKinds; ++kind) {
    const bool mlx5 = (kind & Session::kMlx4) == 0;
    const bool ethernet = (kind & Session::kEthernet) != 0;
    std::vector writers{queries, keys, connection, datagrams, xrc};
    if (mlx5) writers.insert(writers.end(), {cm_connection, cm_rejection, cm_datagrams});
    if (mlx5) writers.insert(writers.end(), {dynamic_connections, devx_queues, devx_target});
    if (ethernet) writers.push_back(raw_packets);
    if (ethernet && mlx5) writers.push_back(rss);
    for (const auto write : writers) {
      Script script(kind);
      write(script);
      all.push_back(script.input);
    }
  }
  return all;
}

void run(ConstBytes input) {
  if (input.empty()) return;
  Session session(input[0]);
  for (const auto call : std::views::split(input.subspan(1), kCallMark)) session.call(call);
}

}  // namespace hcasim::fuzz
