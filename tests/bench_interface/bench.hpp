#pragma once

#include <functional>
#include <map>

#include "rtl_bridge/bench/hcasim_bench.h"
#include "tests/runner/workspace.hpp"

namespace hcasim::runner {

/// A folder with the examples and `write.yaml`, and the C interface with less ceremony.
class BenchTest : public Workspace {
 protected:
  static constexpr unsigned long long kPeriod = 4000;

  struct Item {
    std::string channel;
    std::vector<uint8_t> data;
    std::map<std::string, unsigned long long> fields;
  };

  BenchTest() {
    std::filesystem::copy(HCASIM_SOURCE_DIR "/configs/scenarios/examples", ".");
    write("write.yaml", R"(
adapter: connectx-5
link: ethernet
qps: {a: {host: left, peer: b}, b: {host: right}}
buffers: {target: {host: right, size: 600}}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 600, data: {pattern: 1}, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, data: {pattern: 1}}
)");
  }

  void open(const char* slot, const char* arguments) {
    bench = hcasim_open(slot, arguments);
    ASSERT_GT(bench, 0) << hcasim_message();
  }

  std::optional<Item> receive(const char* channel = "") const {
    if (hcasim_receive(bench, channel) != 1) return std::nullopt;
    Item item{hcasim_channel(bench), std::vector<uint8_t>(HCASIM_MOST_BYTES)};
    item.data.resize(hcasim_data(bench, item.data.data(), HCASIM_MOST_BYTES));
    for (std::string name; !(name = hcasim_field(bench, item.fields.size())).empty();)
      EXPECT_EQ(hcasim_get(bench, name.c_str(), &item.fields[name]), 0);
    return item;
  }

  void send(const Item& item) const {
    for (const auto& [name, value] : item.fields)
      EXPECT_EQ(hcasim_set(bench, item.channel.c_str(), name.c_str(), value), 0)
          << hcasim_message();
    EXPECT_EQ(hcasim_send(bench, item.channel.c_str(), item.data.data(), item.data.size()), 0)
        << hcasim_message();
  }

  /// Steps until there is a verdict. `cycle` is told whether to reset, and returns whether it is
  /// idle.
  int play(const std::function<bool(bool reset)>& cycle) {
    for (bool idle = false;;) {
      const int status = hcasim_step(bench, now, idle);
      if (status != HCASIM_RUNNING && status != HCASIM_RESET) return status;
      idle = cycle(status == HCASIM_RESET);
      unsigned long long next = 0;
      if (idle) hcasim_next_time(bench, &next);
      now = std::max(next, now + kPeriod);
    }
  }

  int bench = 0;
  unsigned long long now = 0;
};

}  // namespace hcasim::runner
