#include "runner/config/profiles.hpp"
#include "runner/config/scalars.hpp"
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
      {"steps: [{poll: {cq: a, expect: [{wr_id: 1}]}}]", "'wr_id'; it belongs inside 'wc'"},
      {"steps: [{post_send: {qp: a, data: hello, world}}]", "put that in quotes"},
      {"steps: [{post_send: {qp:\u00a0a}}]", "did you mean 'qp'? It has a character outside ASCII"},
      {"steps: [{arm: \u201ca\u201d}]", "did you mean 'a'? It has a character outside ASCII"},
      {"link:\u00a0ethernet\nsteps: []", "2: a no-break space follows the ':'"},
      {"steps: []\n```", "3: this is a Markdown fence"},
      {"steps:\n  wait: 1us\n  wait: 2us", "start each item of a list with '- '"},
      {"steps:\n  - wait: 1us\n - wait: 2us",
       "4: not valid YAML: end of map not found; check the ind"},
      {"steps:\n- output: a: b", "put text that holds ': ' in quotes"},
      {"steps: [{wait: idle}", "2: not valid YAML: a '[' is not closed"},
      {"steps:\n- wait: {for: 1us\n- wait: 2us", "3: not valid YAML: a '{' is not closed"},
      {"steps:\n- output: 'text\n- wait: 2us", "3: not valid YAML: a quote here or below is never"},
      {"steps:\n- output: \"text\n- wait: 2us\n  ", "3: not valid YAML: a quote here or below"},
      {"steps:\n- wait: 1us # first\r- wait: 2us", "3: a line ends in CR alone"},
      {"steps: []\n---\n,", "a stray ','"},
      {"steps: []\nprofile: {firmware: 16.-1.0}", "3: firmware: expected three numbers"},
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

TEST_F(ReadingTest, TakesWhatPeopleType) {
  const Scenario scenario = load(
      "\xef\xbb\xbf---\r\n"
      "adapter: ConnectX-5\r\n"
      "link: RoCE\r\n"
      "vars: {common: &common {type: IBV_QPT_UC, mtu: 4KiB, psn: '0x10', host: left}}\r\n"
      "qps:\r\n"
      "  größe: {<<: *common, peer: b, vlan: \"7\", sq_sig_all: Yes}\r\n"
      "  b: {host: right, <<: *common, access: REMOTE_WRITE}\r\n"
      "steps: [{wait: IDLE}, {post_send: {qp: b, opcode: IBV_WR_SEND}}, {post_send: {qp: b, "
      "opcode: SEND}}]\r\n");
  EXPECT_EQ(scenario.steps.size(), 3);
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

TEST_F(ReadingTest, TheEndOfTheFileLeavesTextAsItIs) {
  for (const auto& [end, name] :
       std::vector<std::pair<std::string, std::string>>{{"a", "a"},
                                                        {"a\n", "a"},
                                                        {"a\n  ", "a"},
                                                        {"'a'\n", "a"},
                                                        {"|\n  a", "a"},
                                                        {"|\n  a\n", "a\n"},
                                                        {"|\n  a\n  ", "a\n"},
                                                        {"|+\n  a\n\n", "a\n\n"}}) {
    EXPECT_EQ(load(std::string(kTwoQps) + "steps: []\nname: " + end).name, name) << end;
  }
}

TEST_F(ReadingTest, TakesUtf16) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char letter : std::string(kTwoQps) + "steps: []\r\nseed: 7\r\n") {
    little += {letter, 0};
    big += {0, letter};
  }
  EXPECT_EQ(load(little).seed, 7);
  EXPECT_EQ(load(big).seed, 7);
}

TEST_F(ReadingTest, EachDocumentIsAScenarioAndTheFirstOfMergedKeysCounts) {
  const std::string document = std::string(kTwoQps) + "steps: []\n";
  write("s.yaml", "---\n" + document + "---\n# empty\n---\n" + document +
                      "<<: [{seed: 2}, {seed: 3, link: ethernet}]\n...\n");
  const std::vector<ScenarioSource> sources = ScenarioSource::read("s.yaml", {});
  ASSERT_EQ(sources.size(), 2);
  const Scenario second = sources[1].scenario(0);
  EXPECT_EQ(second.name, "s-2");
  EXPECT_EQ(second.seed, 2);
  EXPECT_EQ(second.link, LinkType::ethernet);
  EXPECT_THAT(refusal_of([] { load("# nothing\n"); }), HasSubstr("holds no scenario"));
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
  write("empty.yaml", "");
  EXPECT_THAT(refusal_of([] { load_profile({"empty.yaml"}); }), HasSubstr("holds no profile"));
  EXPECT_THAT(refusal_of([] { load_profile({"./" + std::string(300, 'x')}); }),
              HasSubstr("no profile at"));
  EXPECT_THAT(refusal_of([] { load_profile({"conectx-3"}); }), HasSubstr("mean 'connectx-3'?"));
}

TEST(Reference, ThePageIsWhatTheTablesSay) {
  EXPECT_TRUE(contents_of(HCASIM_SOURCE_DIR "/docs/reference/scenario-keys.md") == reference_page())
      << "Renew it: build/bin/hcasim keys > docs/reference/scenario-keys.md";
}

}  // namespace
}  // namespace hcasim::runner
