#include <fmt/format.h>

#include <random>

#include "runner/config/profiles.hpp"
#include "runner/config/scalars.hpp"
#include "runner/config/yaml.hpp"
#include "runner/input_error.hpp"
#include "runner/scenario/loader.hpp"
#include "runner/scenario/reference.hpp"
#include "tests/runner/workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::HasSubstr;

class ReadingTest : public Workspace {
 protected:
  static Scenario load(std::string_view text, const std::vector<std::string>& settings = {}) {
    write("s.yaml", text);
    Settings parsed;
    for (const std::string& setting : settings) parsed.push_back(Setting::parse(setting));
    return ScenarioSource::read("s.yaml", parsed).front().scenario(0);
  }

  static std::string refusal_of(const std::function<void()>& action) {
    try {
      action();
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }
};

constexpr std::string_view kTwoQps = "qps: {a: {host: left, peer: b}, b: {host: right}}\n";

TEST_F(ReadingTest, MistakesAreRefusedWithTheirLineAndTheLikelyFix) {
  const std::vector<std::pair<std::string, std::string>> second_lines{
      {"step: []", "2: unknown scenario key 'step'; did you mean 'steps'?"},
      {"qps: {}", "2: 'qps' is repeated; it was first given on line 1"},
      {"link: ethernet", "1: 'steps' is missing"},
      {"steps: [{post_snd: {}}]", "2: unknown step 'post_snd'; did you mean 'post_send'?"},
      {"steps: [{post_send: {qp: a, opcode: write}}]", "did you mean 'rdma_write'?"},
      {"steps: [{post_send: {qp: aa}}]", "2: unknown QP 'aa'; did you mean 'a'?"},
      {"steps: [{post_send: {qp:a}}]", "A key ends with a colon and a space"},
      {"steps: [{post_send: {qp: a}, wr_id: 1}]", "2: a step has one key, but 'wr_id' follows"},
      {"steps: [{post_send: {qp: a, wr_id: 010}}]", "2: wr_id: '010' is ambiguous"},
      {"steps: [{post_send: {qp: a, wr_id: -1}}]", "2: wr_id: -1 is negative"},
      {"steps: [{post_send: {qp: a, wr_id: 18446744073709551616}}]", "is too large"},
      {"steps: [{post_send: {qp: a, length: 4KB}}]", "2: length: '4KB' is ambiguous"},
      {"steps: [{post_send: {qp: a, length: 1.5}}]", "2: length: expected a number of bytes"},
      {"steps: [{post_send: {qp: a, ah: {sl: 16}}}]", "2: sl: 16 is out of range: 0 to 15"},
      {"steps: [{post_send: {qp: a, inline: maybe}}]", "expected true or false, not 'maybe'"},
      {"steps: [{post_send: {qp: a, data: {hex: abc}}}]", "one is left over"},
      {"steps: [{post_send: {qp: a, length: $size}}]", "2: unknown variable 'size'"},
      {"steps: [{wait: 10}]", "2: wait: expected a time with its unit"},
      {"steps: [{poll: {cq: a, expect: }}]", "2: expect: the value is missing"},
      {"steps: [{poll: {cq: a, expect: [{mlx4: {ownr: 1}}]}}]", "did you mean 'owner'?"},
      {"steps: [{poll: {cq: a, expect: [{wc: {src_qp: c}}]}}]", "2: unknown QP 'c'"},
      {"steps: [{mlx4: [{arm: c}]}]", "2: unknown CQ 'c'"},
      {"steps: [{wait: idle}", "not valid YAML"},
      {"steps:\n\t- wait: idle", "3: a tab is used for indentation"},
      {"steps: &loop [*loop]", "2: an alias stands inside its own anchor"},
      {"steps: []\nprofile: {pcie: {lane: 8}}",
       "3: unknown pcie key 'lane'; did you mean 'lanes'?"},
      {"steps: []\nhosts: {left: {vlans: [5]}}", "needs 'link: ethernet'"},
      {"steps: []\nfabric: direct\nhosts: {third: {}}", "a direct cable joins 2 hosts, not 3"},
  };
  for (const auto& [line, message] : second_lines) {
    EXPECT_THAT(refusal_of([&] { load(std::string(kTwoQps) + line + "\n"); }),
                AllOf(testing::StartsWith("s.yaml:"), HasSubstr(message)));
  }
}

TEST_F(ReadingTest, InputPastTheLimitsIsRefused) {
  std::string bomb = "vars:\n  v0: &v0 [x, x, x, x, x, x, x, x]\n";
  std::string variables = "vars:\n  v0: [x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 20; ++level) {
    bomb += fmt::format("  v{0}: &v{0} [*v{1}, *v{1}, *v{1}, *v{1}]\n", level, level - 1);
    variables += fmt::format("  v{0}: [$v{1}, $v{1}, $v{1}, $v{1}]\n", level, level - 1);
  }
  std::string crowd = "steps: []\nhosts:\n";
  for (size_t host = 0; host <= kMaxHosts; ++host) crowd += fmt::format("  h{}: {{}}\n", host);
  const std::vector<std::pair<std::string, std::string>> files{
      {bomb, "expands to more than"},
      {variables, "expands to more than"},
      {crowd, "more than the limit of 4094"},
      {std::string(1000, '['), "nested more than 64 deep"},
      {std::string(kMaxYamlBytes + 1, '#'), "larger than 16 MiB"},
      {std::string(kMaxYamlBytes, '['), "expands to more than"},
      {"# old\rsteps: []\r", "lines end in CR alone"},
      {",", "not valid YAML"},
      {"# nothing\n", "holds no scenario"}};
  for (const auto& [text, message] : files) {
    EXPECT_THAT(refusal_of([&] { load(text); }), HasSubstr(message));
  }
}

TEST_F(ReadingTest, TakesAGeneratedFileOfManySteps) {
  constexpr size_t kSteps = 100'000;
  std::string text = std::string(kTwoQps) + "steps:\n";
  for (size_t step = 0; step < kSteps; ++step) {
    text += "  - post_recv: {qp: a, wr_id: 1, length: 64}\n";
  }
  EXPECT_EQ(load(text).steps.size(), kSteps);
}

TEST_F(ReadingTest, TakesWhatPeopleType) {
  const Scenario scenario = load(
      "\xef\xbb\xbf---\r\n"
      "adapter: ConnectX-5\r\n"
      "link: RoCE\r\n"
      "vars: {common: &common {type: IBV_QPT_UC, mtu: 4KiB, psn: '0x10', host: left}}\r\n"
      "qps:\r\n"
      "  größe: {<<: *common, peer: b, vlan: \"7\", sq_sig_all: Yes}\r\n"
      "  b: {host: right, <<: *common, access: REMOTE_WRITE}\r\n"
      "steps: []\r\n");
  EXPECT_EQ(load_profile(scenario.adapters.front()).name, "connectx-5");
  EXPECT_EQ(scenario.link, LinkType::ethernet);
  const QpSpec& b = scenario.qps.at(1);
  EXPECT_TRUE(scenario.qps.at(0).sq_sig_all);
  EXPECT_EQ(b.host.name, "right");
  EXPECT_EQ(b.peer.name, "größe");
  EXPECT_EQ(b.type, IBV_QPT_UC);
  EXPECT_EQ(b.attributes.mtu, IBV_MTU_4096);
  EXPECT_EQ(b.attributes.psn, 16);
  EXPECT_EQ(b.attributes.access, IBV_ACCESS_REMOTE_WRITE);
  EXPECT_THAT(scenario.hosts.at(1).vlans, testing::ElementsAre(7));
}

TEST(Scalars, UnitsAndBases) {
  const auto scalar = [](const char* text) {
    return Node{.kind = Node::Kind::scalar, .text = text};
  };
  EXPECT_EQ(read_integer(scalar("0xFFFFffffFFFFffff")), ~0ULL);
  EXPECT_EQ(read_integer(scalar("18446744073709551615")), ~0ULL);
  EXPECT_EQ(read_integer(scalar("0o17")), 15);
  EXPECT_EQ(read_integer(scalar("100_000")), 100000);
  EXPECT_EQ(read_integer(scalar("1e6")), 1000000);
  EXPECT_EQ(read_size(scalar("1.5 GiB")), 3ULL << 29);
  EXPECT_EQ(read_size(scalar("64k")), 65536);
  EXPECT_EQ(read_size(scalar("0x1b")), 27);
  EXPECT_EQ(read_size(scalar("0B")), 0);
  EXPECT_EQ(read_duration(scalar("4.096µs")), 4096000);
  EXPECT_EQ(read_real(scalar("2.5%")), 0.025);
}

TEST_F(ReadingTest, SettingsReachScenarioAndProfile) {
  const std::string text = std::string(kTwoQps) + "vars: {n: 1}\nseed: $n\nsteps: [{wait: 1us}]\n";
  const Scenario scenario = load(text, {"qps.a.mtu=512", "link=ethernet", "link.ethernet_gbps=25",
                                        "pcie.lanes=4", "vars.n=9", "steps.0.wait=2us"});
  EXPECT_EQ(scenario.qps.at(1).attributes.mtu, IBV_MTU_512);
  EXPECT_EQ(scenario.link, LinkType::ethernet);
  EXPECT_EQ(scenario.seed, 9);
  const AdapterProfile profile = profile_for(scenario, load_profile({"connectx-5"}));
  EXPECT_EQ(profile.link.ethernet_gbps, 25);
  EXPECT_EQ(profile.pcie.lanes, 4);
  EXPECT_EQ(profile.part_id, 4119);
  EXPECT_THAT(refusal_of([&] { load(text, {"qps.a.mut=512"}); }),
              HasSubstr("--set qps.a.mut=512: unknown qps key 'mut'; did you mean 'mtu'?"));
  EXPECT_THAT(refusal_of([&] { load(text, {"vars.m=2"}); }), HasSubstr("unknown variable 'm'"));
  EXPECT_THAT(refusal_of([&] { load(text, {"steps.1.wait=0"}); }), HasSubstr("a list of 1"));
}

TEST_F(ReadingTest, ProfilesExtendEachOther) {
  write("lab/narrow.yaml", "extends: connectx-3\npcie: {lanes: 4}\n");
  write("lab/mine.yaml", "host: {post_ns: 1}\nextends: narrow.yaml\n");
  const AdapterProfile mine = load_profile({"lab/mine.yaml"});
  EXPECT_EQ(mine.name, "mine");
  EXPECT_EQ(mine.family->name, "mlx4");
  EXPECT_EQ(mine.pcie.lanes, 4);
  EXPECT_EQ(mine.host.post_ns, 1);
  write("loop.yaml", "extends: loop.yaml\n");
  EXPECT_THAT(refusal_of([] { load_profile({"loop.yaml"}); }), HasSubstr("in a circle"));
  write("bare.yaml", "part_id: 1\n");
  EXPECT_THAT(refusal_of([] { load_profile({"bare.yaml"}); }), HasSubstr("'family' is missing"));
  EXPECT_THAT(refusal_of([] { load_profile({"conectx-3"}); }), HasSubstr("mean 'connectx-3'?"));
}

TEST_F(ReadingTest, DamagedFilesAreReadOrRefusedWithAPlace) {
  const std::string clean = contents_of(HCASIM_SOURCE_DIR "/tests/runner/scenarios/faults.yaml");
  constexpr std::string_view kDebris = "{}[],:-&*$#'\"|>?!% \n\t0x\xff";
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string text = clean.substr(0, clean.find("---"));
    for (int damage = 0; damage <= round % 3; ++damage) {
      text[random() % text.size()] = kDebris[random() % kDebris.size()];
    }
    EXPECT_THAT(refusal_of([&] { load(text); }), AnyOf("accepted", testing::StartsWith("s.yaml")))
        << text;
  }
}

TEST(Reference, ThePageIsWhatTheTablesSay) {
  EXPECT_TRUE(contents_of(HCASIM_SOURCE_DIR "/docs/scenario-keys.md") == reference_page())
      << "Renew it: build/bin/hcasim keys > docs/scenario-keys.md";
}

}  // namespace
}  // namespace hcasim::runner
