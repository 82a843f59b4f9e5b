#include "model/wire/opcode.hpp"
#include "runner/trace/text/line.hpp"
#include "tests/trace/fixture.hpp"

namespace hcasim::runner {
namespace {

namespace fs = std::filesystem;

const std::string kSuite = "'" HCASIM_SOURCE_DIR "/configs/scenarios'";
const std::string kTraces = "'" HCASIM_SOURCE_DIR "/traces'";

using ShippedSuite = TraceFixture;

TEST_F(ShippedSuite, MatchesItsGoldenTraces) {
  const Ended ended = hcasim(fmt::format("run {} --golden {}", kSuite, kTraces));
  ASSERT_EQ(ended.status, 0) << "If the change is meant, `./dev golden` rewrites the traces.\n"
                             << output_of("cp .out all; grep -v '^PASS' all | head -100")
                             << ended.err;
  const auto passed = std::ranges::count_if(
      lines_of(ended.out), [](const std::string& line) { return line.starts_with("PASS"); });
  EXPECT_EQ(std::stoi(output_of("find " + kTraces + " -name '*.trace' | wc -l")), passed)
      << "some golden traces have no scenario";
  EXPECT_LT(std::stoi(output_of("du -sb " + kTraces)), 3'000'000);
}

/// The BTH opcode, the PSN, and the VLAN's id and priority, as tshark prints them.
std::string headers_of(const Line& packet) {
  const std::map<std::string_view, int> services{
      {"rc", 0}, {"uc", 1}, {"ud", 3}, {"xrc", 5}, {"dc", 6}};
  const auto* type = std::ranges::find(kPacketTraits, packet["op"], &PacketTraits::name);
  const int64_t opcode = packet["op"] == "cnp"
                             ? 0x81
                             : services.at(packet["service"]) << 5 | (type - kPacketTraits.begin());
  return fmt::format("{}\t{}\t{}\t{}", opcode, packet["psn"], packet["vlan"], packet["priority"]);
}

TEST_F(ShippedSuite, WiresharkFindsInTheCapturesWhatTheTracesSay) {
  // The long runs are those whose golden traces end in digests.
  output_of(
      fmt::format("cp -r {} suite && cd suite && (cd {} && grep -rl '^# digest' *) | "
                  "sed 's/[.].*/.yaml/' | xargs rm -f",
                  kSuite, kTraces));
  run("suite --pcap out/ --trace out/ --trace-kinds tx");
  std::vector<std::string> expected;
  std::string captures;
  for (const auto& entry : fs::recursive_directory_iterator("out")) {
    const fs::path& trace = entry.path();
    if (trace.extension() != ".trace") continue;
    captures += fmt::format(" '{}'", fs::path(trace).replace_extension(".pcap").string());
    Line line;
    for (const std::string& text : lines_of(contents_of(trace))) {
      line.parse(text);
      // Traces have no lines for the pause frames that ports make, so none is compared.
      if (line.is_remark() || line["to"] == "0x180c2000001") continue;
      expected.push_back(line["op"] == "frame" ? "" : headers_of(line));
    }
  }
  const std::vector<std::string> found = lines_of(output_of(
      "mergecap -a -w all.pcapng" + captures +
      " && tshark -n -r all.pcapng -Y !macc -T fields -E occurrence=f -e infiniband.bth.opcode "
      "-e infiniband.bth.psn -e vlan.id -e vlan.priority"));
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) {
    if (expected[i].empty()) continue;
    ASSERT_EQ(found[i], expected[i]) << "frame " << i + 1;
  }
  // The datagram of examples/vlan_completion.yaml: UD SEND Only is opcode 100.
  EXPECT_THAT(found, testing::Contains("100\t0\t100\t5"));
}

}  // namespace
}  // namespace hcasim::runner
