#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/batch/isolate.hpp"
#include "runner/config/yaml.hpp"
#include "tests/runner/workspace.hpp"

namespace hcasim::runner {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

using Command = Workspace;

const std::string kExamples = HCASIM_SOURCE_DIR "/configs/scenarios/examples";
const std::string kOwnScenarios = HCASIM_SOURCE_DIR "/tests/runner/scenarios";
const std::string kPair = "qps: {a: {host: left, peer: b}, b: {host: right}}\n";

TEST_F(Command, TheExamplesPassOnBothAdapters) {
  const Ended ended = hcasim("run -v " + kExamples);
  EXPECT_EQ(ended.status, 0) << ended.out << ended.err;
  EXPECT_THAT(ended.out, AllOf(HasSubstr("8 runs: 8 passed"), HasSubstr("local QP operation err"),
                               HasSubstr("sl_vid=0xa064"), HasSubstr("vlan_info=0xa064"),
                               HasSubstr("wr_id 2 is a read or atomic with an inline segment")));
}

struct Mutation {
  std::string setting;
  std::string key;
};

std::string other_than(const Node& value) {
  const std::map<std::string, std::string> swaps{
      {"true", "false"}, {"false", "true"},     {"success", "rem_op_err"},
      {"recv", "send"},  {"rdma_read", "send"}, {"a", "b"},
      {"s1", "s2"},      {"s2", "c2"},          {"later", "first"}};
  if (swaps.contains(value.text)) return swaps.at(value.text);
  return value.key == "status" ? "success"
                               : std::to_string(std::stoull(value.text, nullptr, 0) + 1);
}

void find_mutations(const Node& node, const std::string& path, std::vector<Mutation>& found) {
  const bool expected = path.find(".expect.") != std::string::npos || path.ends_with("check.data");
  if (expected && node.is(Node::Kind::scalar)) {
    found.push_back({path + "=" + other_than(node), node.key});
  }
  for (size_t i = 0; i < node.items.size(); ++i) {
    const Node& item = node.items[i];
    find_mutations(item, path + "." + (item.key.empty() ? std::to_string(i) : item.key), found);
  }
}

TEST_F(Command, AnExampleFailsWhenAnyOneExpectedValueIsChanged) {
  size_t count = 0;
  for (const fs::path& file : fs::directory_iterator(kExamples)) {
    std::vector<Mutation> mutations;
    find_mutations(*read_yaml(file).front().find("steps"), "steps", mutations);
    for (const auto& [setting, key] : mutations) {
      const Ended ended = hcasim(fmt::format("run {} --set {}", file.string(), setting));
      EXPECT_EQ(ended.status, 1) << file << setting;
      EXPECT_THAT(ended.out, HasSubstr(key + ": expected ")) << file << setting;
    }
    count += mutations.size();
  }
  EXPECT_EQ(count, 44);
}

TEST_F(Command, EveryKindOfStepAndFaultRuns) {
  const Ended ended = hcasim("run " + kOwnScenarios);
  EXPECT_EQ(ended.status, 0) << ended.out << ended.err;
  std::string all;
  for (const fs::path& file : fs::directory_iterator(kOwnScenarios)) all += contents_of(file);
  // These need a block or a fabric of their own. The rtl and suite tests run them.
  for (const char* file : {"rtl/random_doorbells", "congestion/marks", "congestion/packet_pacing"})
    all += contents_of(fmt::format(HCASIM_SOURCE_DIR "/configs/scenarios/{}.yaml", file));
  for (const Table* kinds : {&step_keys(), &fault_keys()}) {
    for (const Key& kind : kinds->keys) {
      const auto used = [&](const char* before) {
        return all.find(fmt::format("{}{}:", before, kind.name)) != std::string::npos;
      };
      EXPECT_TRUE(used("- ") || used("inject: {")) << kind.name << " is in no test scenario";
    }
  }
}

TEST_F(Command, ACopyWithoutItsProfilesSaysWhereTheyBelong) {
  fs::create_directory("bin");
  fs::copy_file(HCASIM_COMMAND, "bin/hcasim");
  write("s.yaml", kPair + "steps: []\n");
  EXPECT_EQ(WEXITSTATUS(std::system("bin/hcasim run s.yaml >out 2>&1")), 2);
  EXPECT_THAT(contents_of("out"), HasSubstr("/share/hcasim/adapters'"));
}

TEST_F(Command, TheScenariosInTheManualPass) {
  const std::string page = contents_of(HCASIM_SOURCE_DIR "/docs/scenarios.md");
  constexpr std::string_view kFence = "```yaml\n";
  std::string documents;
  for (size_t at = 0; (at = page.find(kFence, at)) != std::string::npos;) {
    at += kFence.size();
    documents += "---\n" + page.substr(at, page.find("```", at) - at);
  }
  write("manual.yaml", documents);
  const Ended ended = hcasim("run manual.yaml");
  EXPECT_THAT(ended.out, HasSubstr("9 runs: 9 passed")) << ended.err;
}

TEST_F(Command, EachExpectationCanFailAndSaysHow) {
  const std::string set_up =
      kPair +
      "buffers: {m: {host: right, data: abc}}\ncqs: {b: {host: right, channel: true}}\nsteps:\n";
  const std::string write_step = "- post_send: {qp: a, wr_id: 4, opcode: rdma_write}\n";
  const std::string bad_step = "- post_send: {qp: a, wr_id: 4, length: 1, lkey: 0x7700}\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {write_step + "- poll: {cq: a, expect: [{wc: {wr_id: 5}}]}",
       "6: wc.wr_id: expected 5, got 4"},
      {write_step + "- poll: {cq: a, expect: []}", "6: expect: expected no completion, got one"},
      {write_step + "- poll: {cq: a, expect: [{}], within: 10ns}", "did not come within 10ns"},
      {write_step + "- poll: {cq: a, expect: [{mlx5: {syndrome: 0}}]}", "has no such field"},
      {write_step + "- poll: {cq: a, expect: [{reason: flushed}]}", "expected flushed, got none"},
      {bad_step + "- poll: {cq: a, expect: [{}]}", "why: SGE 0 of wr_id 4 has lkey 0x7700"},
      {bad_step + "- poll: {cq: a, expect: [{reason: {text: rkey}}]}", "got gather_unknown_key"},
      {bad_step + "- poll: {cq: b, expect: [{}]}", "not polled yet on left, QP a: SGE 0"},
      {"- post_send: {qp: a}\n- poll: {cq: a, expect: [{}]}", "pending on left, QP a: "},
      {"- post_send: {qp: a}\n- poll: {cq: b, expect: [{}]}", "QP b has no receive posted"},
      {"- post_send: {qp: a}\n- reason: {count: 0}", "6: reason: expected none, got"},
      {"- post_send: {qp: a}\n- reason: {qp: a}", "6: reason 1 of 1 (any cause) did not come"},
      {"- post_send: {qp: a, errno: ENOMEM}", "expected ENOMEM, got success"},
      {"- post_send: {qp: a, count: 999}", "got ENOMEM\n       why: QP a holds 204 requests"},
      {"- modify_qp: {qp: a, state: reset}\n- post_send: {qp: a}",
       "why: QP a is in the state reset"},
      {"- post_recv: {qp: b, length: 2}\n- post_send: {qp: a, length: 5}\n- poll: {cq: a, expect: "
       "[{}]}",
       "not polled yet on right, QP b: "},
      {"- post_recv: {qp: a, count: 999, errno: ENOMEM, bad_wr: 1}", "expected 1, got 128"},
      {"- check: {buffer: m, data: abd}", "5: data: expected 'abd', got 'abc'"},
      {"- check_ring: {cq: a, mlx5: {opcode: 0}}", "5: mlx5.opcode: expected 0, got 0xf"},
      {"- query_qp: {qp: a, state: err}", "5: query_qp.state: expected err, got rts"},
      {"- cq_event: b", "5: an event on CQ b did not come before the adapters fell idle"},
      {"- async_event: {host: left, expect: [port_err]}", "5: port_err on left did not come"},
      {"- inject: {link_down: left}\n- async_event: {host: left, expect: [qp_fatal]}",
       "6: event: expected qp_fatal, got port_err"},
      {"- output: anything", "5: output: expected 'anything', got nothing"},
      {"- timed: {max: 1us, steps: [{wait: 2us}]}", "5: time: expected at most 1us, got 2us"},
      {write_step + "- repeat: {times: 3, steps: [{poll: {cq: a, expect: [{}]}}]}", "round 2 of 3"},
  };
  for (const auto& [steps, message] : cases) {
    write("s.yaml", set_up + steps + "\n");
    const Ended ended = hcasim("run s.yaml");
    EXPECT_EQ(ended.status, 1) << steps << ended.err;
    EXPECT_THAT(ended.out, AllOf(HasSubstr("s.yaml:"), HasSubstr(message)));
  }
}

TEST_F(Command, AScenarioThatCannotBeCarriedOutIsBadInput) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cqs: {a: {host: right}}\nsteps: []", "CQ a is on host 'right', but QP a is on 'left'"},
      {"cqs: {a: {host: left, cqe: 1e9}}\nsteps: []", "2: CQ a cannot be created on connectx-5"},
      {"steps: [{post_send: {qp: a, opcode: rdma_read, length: 1}}]", "2: this rdma_read needs"},
      {"steps: [{post_send: {qp: a, length: 1, data: ab}}]", "2 bytes do not fit in 1"},
      {"steps: [{post_send: {qp: a, length: 1, requests: [{}]}}]", "'length' belongs inside"},
      {"steps: [{destroy: {qp: a}}, {post_send: {qp: a}}]", "QP a does not exist at this step"},
      {"faults: [{drop: {}}]\nbuffers: {m: {host: left}}\nsteps: []", "3: m: 'size' is missing"},
      {"steps: [{arm: a}]", "2: CQ a needs 'channel: true'"}};
  for (const auto& [rest, message] : cases) {
    write("s.yaml", kPair + rest + "\n");
    const Ended ended = hcasim("run s.yaml");
    EXPECT_EQ(ended.status, 2) << rest;
    EXPECT_THAT(ended.err, HasSubstr(message));
  }
}

TEST_F(Command, OneBadOrEndlessScenarioStopsNoOther) {
  write("suite/a.yaml", kPair + "steps: [{repeat: {times: 1e18, steps: [{wait: idle}]}}]\n");
  write("suite/b.yaml", "qps: [\n");
  write("suite/more/c.yml", kPair + "steps: [{post_recv: {qp: a}}]\n");
  const Ended ended = hcasim("run suite --timeout 2 --json");
  EXPECT_EQ(ended.status, 2);
  const json runs = json::parse(ended.out);
  EXPECT_EQ(runs.at(0).at("verdict"), "timed_out");
  EXPECT_EQ(runs.at(1).at("verdict"), "bad_input");
  EXPECT_EQ(runs.at(2).at("verdict"), "passed");
  EXPECT_EQ(runs.at(2).at("scenario"), "more/c");
}

TEST(Isolate, ACrashIsReportedInOrderWithWhatItPrinted) {
  std::vector<Outcome> outcomes;
  isolate(
      3, {.parallel = 3},
      [](size_t index, const RunHooks&) {
        std::printf("run %zu", index);
        if (index == 1) std::abort();
        return RunResult{.attachments = {{"bytes", std::string("\0\xff", 2)}}};
      },
      [&](size_t, Outcome outcome) { outcomes.push_back(std::move(outcome)); });
  EXPECT_EQ(outcomes.at(1).result.verdict, Verdict::crashed);
  EXPECT_THAT(outcomes.at(1).output, testing::StartsWith("run 1"));
  EXPECT_EQ(outcomes.at(2).result.attachments.at("bytes"), std::string("\0\xff", 2));
}

TEST_F(Command, ShardsMergeIntoTheWholeWhateverTheParallelism) {
  const Ended whole = hcasim("run --json -j1 " + kExamples);
  EXPECT_THAT(json::parse(whole.out).at(0).at("output"), HasSubstr("local QP operation err"));
  for (const int shard : {1, 2, 3}) {
    write(fmt::format("{}.json", shard),
          hcasim(fmt::format("run --json -j4 --shard {}/3 {}", shard, kExamples)).out);
  }
  EXPECT_EQ(hcasim("merge --json 3.json 1.json 2.json").out, whole.out);
  EXPECT_THAT(hcasim("merge 1.json 2.json").err, HasSubstr("only 6 of 8 runs"));
  EXPECT_THAT(hcasim("merge 1.json 1.json").err, HasSubstr("in an earlier file too"));
  EXPECT_EQ(hcasim("run --shard 0/3 " + kExamples).status, 2);
}

TEST_F(Command, TheSeedDecidesWhichPacketsAreHit) {
  const std::string run = "run -v " + kOwnScenarios + "/faults.yaml --seed ";
  const std::string first = hcasim(run + "1").out;
  EXPECT_EQ(hcasim(run + "1").out, first);
  EXPECT_NE(hcasim(run + "2").out, first);
}

TEST_F(Command, ASweepGivesARowForEachCombination) {
  write("s.yaml", kPair + R"(name: "=a<b>&\"c\","
vars: {pause: 0}
sweep: {vars.pause: [1us, 2us], pcie.lanes: [4, 8]}
steps: [{timed: {name: pause, steps: [{wait: $pause}]}}]
)");
  EXPECT_EQ(hcasim("run s.yaml --csv - --junit j.xml").out,
            "scenario,adapter,vars.pause,pcie.lanes,verdict,time_ns,completions,pause_ns\n"
            R"("'=a<b>&""c"",",connectx-5,1us,4,passed,1000,0,1000
"'=a<b>&""c"",",connectx-5,1us,8,passed,1000,0,1000
"'=a<b>&""c"",",connectx-5,2us,4,passed,2000,0,2000
"'=a<b>&""c"",",connectx-5,2us,8,passed,2000,0,2000
)");
  EXPECT_THAT(contents_of("j.xml"), AllOf(HasSubstr(R"(tests="4" failures="0")"),
                                          HasSubstr(R"("=a&#60;b&#62;&#38;&#34;c&#34;,")")));
  EXPECT_THAT(hcasim("run s.yaml --set pcie.lanes=2").out, HasSubstr("2 runs: 2 passed"));
}

TEST_F(Command, OutputThatCannotBeWrittenIsNoPass) {
  EXPECT_THAT(hcasim("run --junit absent/j.xml " + kExamples).err, HasSubstr("cannot write"));
  EXPECT_EQ(hcasim("run --csv /dev/full " + kExamples).status, 2);
  EXPECT_EQ(hcasim("run --json " + kExamples + " >/dev/full").status, 2);
}

}  // namespace
}  // namespace hcasim::runner
