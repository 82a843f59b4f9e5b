// The limits of docs/limits.md, and their products, under caps on time, memory and descriptors.

#include <fmt/format.h>

#include "tests/runner/workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::HasSubstr;

/// `line` for each number below `count`, with the number in place of "@".
std::string numbered(size_t count, std::string_view line) {
  const size_t at = line.find('@');
  std::string text;
  for (size_t number = 0; number < count; ++number) {
    text += line.substr(0, at);
    if (at != std::string_view::npos)
      text.append(std::to_string(number)).append(line.substr(at + 1));
  }
  return text;
}

/// Variables, each four times the one before. `use` is "$" or "*".
std::string fourfold(int levels, std::string_view use) {
  std::string text = "vars:\n  v0: &v0 [x, x, x, x]\n";
  for (int level = 1; level < levels; ++level) {
    text +=
        fmt::format("  v{0}: &v{0} [{1}v{2}, {1}v{2}, {1}v{2}, {1}v{2}]\n", level, use, level - 1);
  }
  return text;
}

class Limits : public Workspace {
 protected:
  static constexpr size_t kMiB = 1 << 20;

  /// Without `megabytes`, memory has no cap.
  static std::string run_capped(std::string_view text, std::optional<size_t> megabytes) {
    write("s.yaml", text);
#ifdef __SANITIZE_ADDRESS__
    // Its shadow memory counts, and it takes many times as long.
    megabytes.reset();
    std::string caps = "--nofile=1024 --cpu=100";
#else
    std::string caps = "--nofile=1024 --cpu=10";
#endif
    if (megabytes) caps += fmt::format(" --as={}", *megabytes * kMiB);
    const int status = std::system(
        fmt::format("prlimit {} '{}' run s.yaml >out 2>&1", caps, HCASIM_COMMAND).c_str());
    return fmt::format("status {}: {:.1000}", WEXITSTATUS(status), contents_of("out"));
  }

  static void expect_refusal(std::string_view text, const std::string& message,
                             std::optional<size_t> megabytes = 512) {
    EXPECT_THAT(run_capped(text, megabytes),
                AllOf(testing::StartsWith("status 2"), HasSubstr(message)));
  }

  static void expect_pass(std::string_view text, size_t megabytes = 512) {
    EXPECT_THAT(run_capped(text, megabytes), testing::StartsWith("status 0"));
  }

  const std::string qps = "qps: {a: {host: left, peer: b}, b: {host: right}}\n";
  const std::string empty = qps + "steps: [{wait: idle}]\n";
  const std::string hundred = "[" + numbered(100, "@,") + "]";
  const std::string sweep = fmt::format("sweep: {{seed: {0}, qps.a.psn: {0}, qps.b.psn: [{1}]}}\n",
                                        hundred, numbered(10, "@,"));
};

TEST_F(Limits, OnAFile) {
  expect_refusal(std::string(16 * kMiB + 1, '#'), "larger than 16 MiB");
  expect_refusal(numbered(10'001, "--- a\n"), "at most 10000 documents");
  expect_refusal(std::string(1000, '['), "nested more than 64 deep");
  expect_refusal(numbered(100'000, "- "), "nested more than 64 deep");
  expect_refusal(std::string(16 * kMiB, '['), "more than 2000000 values");
}

TEST_F(Limits, OnWhatAFileExpandsTo) {
  expect_refusal(fourfold(20, "*"), "more than 2000000 values");
  expect_refusal(fourfold(20, "$"), "more than 2000000 values");
  expect_refusal(numbered(1000, "---\n" + empty + fourfold(9, "$")), "more than 2000000 values");
  expect_refusal("- &long " + std::string(kMiB, 'x') + numbered(100, "\n- *long"), "or 64 MiB");
}

TEST_F(Limits, OnSweeps) {
  expect_refusal(empty + "sweep:\n" + numbered(5, "  key@: " + hundred + "\n"),
                 "more than 100000 combinations");
  expect_refusal(empty + "sweep:\n" + numbered(1001, "  key@: [1]\n"), "more than 1000 keys");
  expect_refusal(empty + "sweep:\n  ? " + numbered(100'000, "a.") + "\n  : [1]\n",
                 "at most 64 parts");
  expect_refusal(numbered(11, "---\n" + empty + sweep), "more than 1000000 runs");
  expect_refusal(empty + sweep + "adapter:\n" + numbered(11, "- connectx-5\n"),
                 "more than 1000000 runs");
  expect_refusal(qps + sweep + "steps:\n" + numbered(5000, "- wait: 1us\n"),
                 "more than 1000000000 values");
  expect_refusal(empty + sweep + "name: " + std::string(kMiB, 'x'), "or 8 GiB in all");
}

TEST_F(Limits, OnProfiles) {
  const auto chain = [&](int length) {
    for (int link = 1; link < length; ++link) {
      write(fmt::format("{}.yaml", link),
            link + 1 < length ? fmt::format("extends: {}.yaml", link + 1) : "extends: connectx-5");
    }
    return empty + "adapter: 1.yaml\n";
  };
  expect_pass(chain(16));
  expect_refusal(chain(17), "more than 16 profiles extend each other");
  write("1.yaml", "extends: 1.yaml\n" + fourfold(9, "*"));
  expect_refusal(empty + "adapter: 1.yaml\n", "unknown profile key 'vars'");
}

TEST_F(Limits, OnWhatSetUpMakes) {
  const std::string hosts = "steps: [{wait: idle}]\nhosts:\n";
  expect_refusal(hosts + numbered(4095, "  h@:\n"), "more than the limit of 4094");
  expect_refusal(hosts + numbered(202, "  h@:\n"), "but 'ulimit -Hn' allows 1024");
  expect_pass(hosts + numbered(201, "  h@:\n"), 256);
  expect_refusal(hosts + numbered(100, "  h@:\n") + "profile: {cache: {translations: 16777216}}",
                 "more than 1073741824 in all");
  const auto objects = [](const std::string& kind, size_t count, const std::string& keys) {
    return "steps: []\n" + kind + ":\n" + numbered(count, "  x@: {host: left, " + keys + "}\n");
  };
  expect_refusal(objects("qps", 9000, "max_recv_wr: 32768"), "more than 268435456 entries");
  expect_refusal(objects("srqs", 9000, "max_wr: 32767"), "more than 268435456 entries");
  expect_refusal(objects("cqs", 100, "cqe: 4e6"), "more than 268435456 entries");
  expect_refusal(objects("qps", 1, "max_send_wr: 1e9"), "QP x0 cannot be created on connectx-5");
  expect_refusal(objects("buffers", 1, "size: 17GiB"), "out of range: 1 to 16GiB");
  // A cap on memory would count these untouched pages.
  expect_refusal(objects("buffers", 65, "size: 16GiB"), "more than 1024 GiB in all", std::nullopt);
}

TEST_F(Limits, ARunThatLacksMemoryIsNoCrash) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "a sanitized program cannot run under a cap on memory";
#endif
  const std::string hosts = "steps: [{wait: idle}]\nhosts:\n" + numbered(201, "  h@:\n");
  for (const size_t megabytes : {48, 64, 96}) expect_refusal(hosts, "memory", megabytes);
}

TEST_F(Limits, OnSteps) {
  expect_refusal(
      qps + "steps: [{post_recv: {qp: a, requests: [" + numbered(9, "{count: 131072},") + "]}}]",
      "at most 1048576 requests");
  for (const std::string fault : {"drop: {}", "link_up: {host: left, after: 1s}"}) {
    expect_refusal(qps + "steps: [{repeat: {times: 1e18, steps: [{inject: {" + fault + "}}]}}]",
                   "more than 100000 faults");
  }
}

TEST_F(Limits, LeaveRoomForGeneratedFiles) {
  expect_pass(
      qps + "steps:\n" +
      numbered(
          50'000,
          "- post_send: {qp: a, wr_id: @, opcode: rdma_write}\n- poll: {cq: a, expect: [{}]}\n"));
  expect_pass(qps + "vars:\n" + numbered(50'000, "  v@: 1us\n") + "steps:\n" +
              numbered(50'000, "- wait: $v@\n"));
}

TEST_F(Limits, MemoryDoesNotGrowWithCountsOrRounds) {
  expect_pass(qps + "steps:\n" +
              numbered(100, "- post_send: {qp: a, count: 131072, errno: ENOMEM}\n"));
  expect_pass(qps + R"(steps:
- repeat:
    times: 200000
    steps:
      - inject: {duplicate: {nth: 1}}
      - inject: {drop: {for: 0, optional: true}}
      - post_send: {qp: a, opcode: rdma_write}
      - poll: {cq: a, expect: [{}]}
)");
}

}  // namespace
}  // namespace hcasim::runner
