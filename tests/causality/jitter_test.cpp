// Jitter finds the races that verbs leaves to the program, and no others.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <regex>

#include "tests/runner/workspace.hpp"

namespace hcasim::causality {
namespace {

class Races : public runner::Workspace {
 protected:
  static constexpr int kSeeds = 99;

  static void write_both(const std::string& scenario) {
    std::vector<int> seeds(kSeeds);
    std::iota(seeds.begin(), seeds.end(), 1);
    write("one.yaml", scenario);
    write("all.yaml", fmt::format("sweep: {{seed: {}}}\n{}", seeds, scenario));
  }

  static void expect_found(const std::string& scenario, const std::string& symptom) {
    write_both(scenario);
    EXPECT_EQ(hcasim("run one.yaml").status, 0);
    const Ended all = hcasim("run all.yaml --jitter");
    std::smatch failure;
    ASSERT_TRUE(std::regex_search(all.out, failure, std::regex("FAIL .*seed=([0-9]+)"))) << all.out;
    const std::string replay = "run one.yaml --jitter --trace - --seed " + failure.str(1);
    const Ended first = hcasim(replay);
    EXPECT_EQ(first.status, 1);
    EXPECT_THAT(first.err, testing::HasSubstr(symptom));
    EXPECT_EQ(hcasim(replay).out, first.out);
  }

  static void expect_sound(const std::string& scenario) {
    write_both(scenario);
    const Ended all = hcasim("run all.yaml --jitter");
    EXPECT_EQ(all.status, 0) << all.out << all.err;
  }

  static std::string read_then_overwrite(bool fence) {
    return fmt::format(R"(qps: {{a: {{host: left, peer: b}}, b: {{host: right}}}}
buffers:
  copy: {{host: left, size: 64}}
  next: {{host: left, size: 64, data: {{pattern: 2}}}}
  far: {{host: right, size: 64, data: {{pattern: 1}}}}
steps:
  - post_send:
      qp: a
      requests:
        - {{opcode: rdma_read, buffer: copy, remote: far}}
        - {{opcode: rdma_write, buffer: next, remote: far, fence: {}}}
  - poll: {{cq: a, expect: [{{wc: {{opcode: rdma_read}}}}, {{wc: {{opcode: rdma_write}}}}]}}
  - check: {{buffer: copy, data: {{pattern: 1}}}}
)",
                       fence);
  }

  /// The second message is behind a long write, which usually leaves time to post its receive.
  static std::string two_messages(bool receive_is_late) {
    const std::string_view receive = "  - post_recv: {qp: b, length: 64}\n";
    return fmt::format(R"(qps: {{a: {{host: left, peer: b, rnr_retry: 0}}, b: {{host: right}}}}
buffers: {{far: {{host: right, size: 32KiB}}}}
steps:
{0}{1}  - post_send:
      qp: a
      requests: [{{length: 64}}, {{opcode: rdma_write, length: 32KiB, remote: far}}, {{length: 64}}]
  - poll: {{cq: b, expect: [{{wc: {{opcode: recv}}}}]}}
{2}  - poll: {{cq: a, expect: [{{wc: {{status: success}}, count: 3}}]}}
  - poll: {{cq: b, expect: [{{wc: {{opcode: recv}}}}]}}
)",
                       receive, receive_is_late ? "" : receive, receive_is_late ? receive : "");
  }
};

TEST_F(Races, AMissingFenceIsFound) { expect_found(read_then_overwrite(false), "copy"); }

TEST_F(Races, AFenceHolds) { expect_sound(read_then_overwrite(true)); }

TEST_F(Races, ALateReceiveIsFound) { expect_found(two_messages(true), "rnr_retry_exc_err"); }

TEST_F(Races, AnEarlyReceiveHolds) { expect_sound(two_messages(false)); }

TEST_F(Races, AReplyCanCompleteBeforeItsRequest) {
  expect_found(R"(qps: {a: {host: left, peer: b}, b: {host: right}}
steps:
  - post_recv: {qp: a, length: 8}
  - post_recv: {qp: b, length: 8}
  - post_send: {qp: a, length: 8}
  - poll: {cq: b, expect: [{wc: {opcode: recv}}]}
  - post_send: {qp: b, length: 8, signaled: false}
  - poll: {cq: a, expect: [{wc: {opcode: send}}, {wc: {opcode: recv}}]}
)",
               "expected send, got recv");
}

TEST_F(Races, TheShippedSuiteHoldsButWhereItCountsOnTime) {
  const std::regex timed(
      "command_time|compression|one_target_at_a_time|srq_out_of_order|switch_buffer_overflow|"
      "write_lost|too_many_reads|peer_read_bus_fault|too_little_headroom");
  const std::regex failure("\n(?:FAIL|BAD|CRASH|HANG) +([^ ]+)");
  for (const char* seed : {"1", "2"}) {
    const std::string out =
        "\n" + hcasim(fmt::format("run '{}/configs/scenarios' --jitter --seed {}",
                                  HCASIM_SOURCE_DIR, seed))
                   .out;
    EXPECT_THAT(out, testing::ContainsRegex("[0-9]{3} passed"));
    for (auto match = std::sregex_iterator(out.begin(), out.end(), failure);
         match != std::sregex_iterator(); ++match)
      EXPECT_TRUE(std::regex_search(match->str(1), timed)) << match->str(1) << ", seed " << seed;
  }
}

/// These orders need no fence (InfiniBand, table of work request operation ordering).
TEST_F(Races, WritesAndAtomicsComeBeforeLaterRequests) {
  expect_sound(R"(qps: {a: {host: left, peer: b}, b: {host: right}}
buffers:
  far: {host: right, size: 8}
  found: {host: left, size: 8}
  copy: {host: left, size: 8}
steps:
  - post_send:
      qp: a
      requests:
        - {opcode: rdma_write, data: {u64: 3}, remote: far}
        - {opcode: rdma_write, data: {u64: 5}, remote: far}
        - {opcode: atomic_fetch_and_add, buffer: found, remote: far, compare_add: 2}
        - {opcode: rdma_read, buffer: copy, remote: far}
  - poll: {cq: a, expect: [{wc: {status: success}, count: 4}]}
  - check: {buffer: found, data: {u64: 5}}
  - check: {buffer: copy, data: {u64: 7}}
)");
}

}  // namespace
}  // namespace hcasim::causality
