#include <random>

#include "runner/trace/report/time_series.hpp"
#include "tests/trace/fixture.hpp"

namespace hcasim::runner {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Report : public TraceFixture {
 protected:
  /// Opens report.html in Chromium, runs the script as a reader would act, and returns what it
  /// passed to `say`, after any error of the page's own.
  static std::string browse(std::string_view script) {
    std::string page = contents_of("report.html");
    page.insert(page.find("<body>"), R"(<script>
      const said = [];
      const say = (...things) => said.push(things.join(" "));
      addEventListener("error", ({message}) => say("ERROR", message));
      addEventListener("securitypolicyviolation", ({blockedURI}) => say("ERROR", blockedURI));
      const all = (selector) => [...document.querySelectorAll(selector)];
      const text = (selector) => all(selector).map((node) => node.textContent).join("|");
      const hover = (node) => node.dispatchEvent(new MouseEvent("mousemove", {bubbles: true}));
      const open = (index) => { location.hash = index; dispatchEvent(new Event("hashchange")); };
    </script>)");
    write("probe.html", fmt::format(R"({}<script>{}</script><script>
      document.documentElement.textContent = encodeURIComponent(said.join("\n"))</script>)",
                                    page, script));
    const std::string encoded = output_of(fmt::format(
        "chromium --headless --disable-gpu --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --user-data-dir=profile {} --dump-dom "
        "probe.html",
        geteuid() == 0 ? "--no-sandbox" : ""));
    std::string decoded;
    for (size_t at = encoded.rfind("\">") + 2; at < encoded.size() && encoded[at] != '<'; ++at) {
      const bool escaped = encoded[at] == '%';
      decoded += escaped ? static_cast<char>(std::stoi(encoded.substr(at + 1, 2), nullptr, 16))
                         : encoded[at];
      at += escaped ? 2 : 0;
    }
    EXPECT_THAT(decoded, Not(HasSubstr("ERROR")));
    return decoded;
  }
};

TEST_F(Report, ShowsLadderFieldsTimesAndReasons) {
  run("vlan_completion.yaml inline_read.yaml . --report report.html");
  EXPECT_THAT(browse(R"(
      say(text(".lifelines span"), text(".rung .arrow"));
      all(".cards .byte").filter((byte) => byte.textContent === "a0").forEach(hover);
      say(text("#tip"));
      hover(all(".bar span")[0]);
      say(text(".requests td:first-child"), text("#tip"));
      open(2);
      all(".reasons button")[0].click();
      say(text(".detail td"));
      all("#runs a").forEach((link) => open(link.hash));)"),
              AllOf(HasSubstr("left|adapter|wire|adapter|right"), HasSubstr("send_only #0"),
                    HasSubstr("sl_vid = 0xa064"), HasSubstr("send wr_id 2"),
                    HasSubstr("doorbell: "), HasSubstr("a|send_error|inline_response_buffer|")));
}

TEST_F(Report, NamesStayText) {
  write("names.yaml", R"(
name: &name "=</script><!--<img src=x onerror=say(1)> & \"q\""
qps:
  '<b>&"a b"': {host: '<i>=x y', peer: b}
  b: {host: right}
steps:
  - post_send: {qp: '<b>&"a b"', opcode: rdma_write, length: 1, remote_addr: 0, rkey: 0}
  - poll: {cq: '<b>&"a b"', expect: [{wc: {status: success}}]}
)");
  ASSERT_EQ(hcasim("run names.yaml --report report.html --timeline j --vcd w.vcd").status, 1);
  EXPECT_THAT(
      browse(R"js(
      for (const part of ["h2", ".lifelines span", ".detail td", "pre"]) say(text(part));
      say(all("img, i, main b:not([class])").length, "tags");)js"),
      AllOf(HasSubstr("=</script><!--<img src=x onerror=say("), HasSubstr("<i>=x y|adapter"),
            HasSubstr("\n<b>&\"a b\"|0|"), HasSubstr("rem_access_err"), HasSubstr("\n0 tags")));
}

TEST_F(Report, CountsTheFaultsOfAScenarioAndOfAProgram) {
  run("loss.yaml --adapter connectx-5 --report report.html");
  const std::string first_section = R"(say(text("section h3"), text("section tr"));)";
  EXPECT_THAT(browse(first_section),
              AllOf(HasSubstr("Faults"),
                    HasSubstr("could have fired 3 times, and fired 1 time loss.yaml:9")));
  write("faults.yaml", "- drop: {}\n");
  EXPECT_EQ(hcasim("exec --faults faults.yaml --report report.html true").status, 1);
  EXPECT_THAT(browse(first_section + R"(say(text("pre"));)"),
              AllOf(HasSubstr("fired 0 times faults.yaml:1"), HasSubstr("drop never fired")));
}

TEST_F(Report, PlotsASweep) {
  run("stream.yaml --adapter connectx-3,connectx-5 --set 'sweep={vars.rounds: [1, 2, 4]}' "
      "--report report.html");
  EXPECT_EQ(browse(R"(
      const heights = all(".plot g")[0].querySelector("polyline").points;
      say(all(".plot polyline").length, "lines,", all(".plot circle").length, "dots,",
          heights[0].y > heights[1].y && heights[1].y > heights[2].y ? "rising" : "not rising");)"),
            "2 lines, 6 dots, rising");
}

TEST_F(Report, PlotsTheFlowsTheQueueAndThePausesOfAnIncast) {
  write("incast.yaml", R"(
adapter: connectx-5
link: ethernet
fabric: switch
profile: {link: {priorities: true, switch_buffer_bytes: 100000}}
hosts: {sink: {}, '<i>': {}, other: {}}
steps:
  - flows:
      qp: {mtu: 4096}
      list:
        - {from: '<i>', to: sink, size: 4000000, priority: 3}
        - {from: other, to: sink, size: 8000000, priority: 3}
)");
  run("incast.yaml --report report.html");
  // Two flows share 98 Gb/s of payload, each stopped for half the time, until one is left.
  EXPECT_EQ(browse(R"(
      const {flows, queues, pauses} = readJson(summaries[0]).fabric;
      const near = (value, wanted, share) => Math.abs(value / wanted - 1) < share || `${value}`;
      const meanOf = (values) => sum(values) / values.length;
      const {values} = flows.series[1];
      const shared = 2 * 4e6 * 8 / 98;
      say(near(meanOf(values.slice(0, 0.6 * values.length)), 49, 0.05),
          near(meanOf(values.slice(0.75 * values.length)), 98, 0.02));
      say(near(Math.max(...queues.series[0].values), 2 * 100000, 0.15));
      say(...pauses.series.map(({integral}) => near(integral, shared / 2, 0.05)));
      say(text(".histories label"));
      say(text(".pauses g text"), all(".history polyline").length, all("main i").length);
      const picked = all(".histories label")[1];
      picked.dispatchEvent(new MouseEvent("mouseenter"));
      hover(picked);
      say(text("#tip").split(" at ")[0], all(".dim").length);)"),
            "true true\ntrue\ntrue true\n"
            "<i> to sink, QP flow#1|other to sink, QP flow#2|leaf0:1 priority 3\n"
            "<i> priority 3|other priority 3 3 0\n"
            "other to sink, QP flow#2\n8 MB 1");
}

TEST_F(Report, ShowsAPauseStormAndPlotsNothingOfOnePacket) {
  write("storm.yaml", R"(
adapter: connectx-5
link: ethernet
fabric: switch
profile: {link: {priorities: true, switch_buffer_bytes: 4KiB, stall_warning_us: 100}}
qps: {raw: {host: sink, type: raw_packet}, a: {host: source, peer: b}, b: {host: sink}}
buffers: {target: {host: sink, size: 256KiB}}
steps:
  # The longest pause, which at 100 Gb/s is 335 us.
  - post_send: {qp: raw, data: {hex: 0180c2000001 020000000001 8808 0101 0001 ffff}}
  - post_send: {qp: a, opcode: rdma_write, length: 256KiB, remote: target}
  - poll: {cq: a, expect: [{count: 1}]}
)");
  ASSERT_EQ(hcasim("run storm.yaml inline_read.yaml --report report.html").status, 1);
  EXPECT_THAT(browse(R"(
      say(text(".histories .failed"));
      say(text(".pauses g text"), all(".pauses .stall").length);
      open(1);
      say(all(".histories").length, "plots");)"),
              AllOf(HasSubstr("pause storm: sink takes no packets"),
                    HasSubstr("\nsource|leaf0:1 1\n0 plots")));
}

TEST_F(Report, PlotsOnlyTheLargestOfManyFlows) {
  ASSERT_EQ(hcasim("perf flows --scale 0.01 -n 300 --hosts 4 --report report.html").status, 0);
  const std::string page = contents_of("report.html");
  const size_t first = page.find(R"("flows":{"count":300,)");
  ASSERT_NE(first, std::string::npos);
  const std::string flows = page.substr(first, page.find(R"("queues":)", first) - first);
  EXPECT_EQ(std::ranges::count(flows, '#'), 64);
}

TEST(TimeSeries, KeepsItsIntegralAndItsPeakInFewIntervals) {
  for (const uint64_t seed : {1, 2, 3, 4}) {
    std::mt19937_64 random(seed);
    TimeSeries series;
    Time now = random() % kSecond;
    double integral = 0;
    double peak = 0;
    for (int span = 0; span < 2000; ++span) {
      const Time length = 1 + random() % (Time{1} << random() % (10 * seed));
      const auto level = static_cast<double>(random() % 1000);
      series.add(now, now + length, level);
      now += length + random() % 2 * length;
      integral += level * static_cast<double>(length) / kNanosecond;
      peak = std::max(peak, level);
    }
    EXPECT_NEAR(series.integral() / integral, 1, 1e-9);
    EXPECT_EQ(series.peak(), peak);
    const std::string text = series.json("", TimeSeries::Statistic::mean);
    const size_t intervals = 1 + std::count(text.begin() + text.find('['), text.end(), ',');
    EXPECT_GT(intervals, TimeSeries::kMostIntervals / 2);
    EXPECT_LE(intervals, TimeSeries::kMostIntervals);
  }
}

TEST_F(Report, StaysSmallAtAMillionEventsAndKeepsTheErrorInTheMiddle) {
  run("stream.yaml --set vars.rounds=4000 --set 'faults=[{drop: {host: left, nth: 32000}}]' "
      "--report report.html");
  EXPECT_LT(std::filesystem::file_size("report.html"), 8 << 20);
  EXPECT_THAT(browse(R"(
      say(text("main p"));
      all(".reasons button")[0].click();
      say(text(".detail td"), text(".rung.picked .note") === text(".detail tr:last-child td"));
      say(all("main *").length < 4000 ? "few nodes" : "many nodes");)"),
              AllOf(testing::ContainsRegex("1,[0-9]{3},[0-9]{3} events"),
                    HasSubstr("injected_drop"), HasSubstr(" true\n"), HasSubstr("few nodes")));
}

}  // namespace
}  // namespace hcasim::runner
