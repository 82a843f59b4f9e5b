#include <random>

#include "tests/timing/perf_fixture.hpp"

namespace hcasim::runner {
namespace {

using Json = nlohmann::json;

class RandomFabric {
 public:
  explicit RandomFabric(uint32_t seed) : random_(seed) {}

  /// JSON is YAML too. It keeps every default that is meant to make the fabric lossless.
  Json scenario() {
    Json all{{"link", ethernet_ ? "ethernet" : "infiniband"},
             {"fabric", one_of({"switch", "leaf_spine", "fat_tree"})}};
    all["profile"] = {{"link", link()}, {"pcie", {{"lanes", one_of({1, 16})}}}};
    Json flows;
    for (uint32_t flow = 0; flow < 2 * kHosts; ++flow) flows.push_back(add_flow(all["qps"], flow));
    all["steps"].push_back({{"traffic", {{"flows", flows}}}});
    all["steps"].push_back({{"switch_counters", {{"rx_discards", 0}, {"queue_bytes", 0}}}});
    for (uint32_t index = 0; index < kHosts; ++index) {
      all["hosts"][host(index)] = Json::object();
      all["steps"].push_back(
          {{"counters",
            {{"host", host(index)}, {"out_of_sequence", 0}, {"local_ack_timeout_err", 0}}}});
    }
    return all;
  }

 private:
  static constexpr uint32_t kHosts = 6;

  static std::string host(uint32_t index) { return fmt::format("h{}", index); }
  Json one_of(const Json& choices) { return choices.at(random_() % choices.size()); }

  Json link() {
    Json keys{{"ecn", one_of({false, true})},
              {"strict_priorities", random_() % 8},
              {"switch_buffer_bytes", one_of({4096, 65536})},
              {"shared_buffer_bytes", one_of({0, 20'000, 2'000'000})},
              {"cable_latency_ns", one_of({5, 1000, 10'000})},
              {"store_and_forward", one_of({false, true})},
              {"oversubscription", one_of({1, 2})},
              {"uplink_gbps", one_of({10, 400})},
              {"ethernet_gbps", one_of({25, 100})}};
    keys["cables"].push_back({{"host", random_() % kHosts}, {"gbps", one_of({2.5, 200})}});
    return keys;
  }

  /// Most lead to host 0.
  Json add_flow(Json& qps, uint32_t flow) {
    const uint32_t from = 1 + flow % (kHosts - 1);
    const uint32_t to = flow % 3 == 0 ? from - 1 : 0;
    const uint32_t priority = random_() % 8;
    const std::string sender = fmt::format("a{}", flow);
    const std::string receiver = fmt::format("b{}", flow);
    Json qp{{"host", host(to)}, {"sl", priority}, {"mtu", one_of({256, 4096})}, {"timeout", 22}};
    if (ethernet_) qp["traffic_class"] = priority << 5;
    qps[receiver] = qp;
    qp.update({{"host", host(from)}, {"peer", receiver}});
    qps[sender] = qp;
    return {{"qp", sender},
            {"opcode", one_of({"rdma_write", "rdma_read", "send"})},
            {"length", one_of({1000, 65536})},
            {"count", 4}};
  }

  std::mt19937 random_;
  bool ethernet_ = random_() % 3 != 0;
};

using LosslessLanes = Perf;

TEST_F(LosslessLanes, LoseAndReorderNothingOnRandomFabrics) {
  for (uint32_t seed = 1; seed <= 30; ++seed)
    write(fmt::format("runs/{}.yaml", seed), RandomFabric(seed).scenario().dump());
  EXPECT_THAT(hcasim("run runs").out, testing::HasSubstr("30 runs: 30 passed"));
  // So the buffers did fill.
  EXPECT_THAT(hcasim("run runs --set link.headroom_bytes=0").out,
              testing::HasSubstr("rx_discards"));
}

TEST_F(LosslessLanes, DcqcnEvensOutAnIncastInAFatTree) {
  const std::string incast =
      "write_bw --link ethernet -m 4096 -n 300 --hosts 16 --pattern incast --fabric fat-tree";
  const auto spread = [](const Json& flows) {
    return flows.at("flow_max_gbps").get<double>() / flows.at("flow_min_gbps").get<double>();
  };
  EXPECT_GT(spread(row(incast + " --set link.priorities=true")), 4);
  const Json marked = row(incast + " --set link.ecn=true");
  EXPECT_LT(spread(marked), 1.5);
  EXPECT_GT(marked.at("bw_gbps"), 80);
  EXPECT_NE(gbps(incast + " --set link.ecn=true --seed 2"), marked.at("bw_gbps"));
}

}  // namespace
}  // namespace hcasim::runner
