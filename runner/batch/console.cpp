#include "runner/batch/console.hpp"

#include <fmt/format.h>

#include <sstream>

#include "runner/output/streamed_file.hpp"
#include "runner/results/wording.hpp"

namespace hcasim::runner {
namespace {

struct Wording {
  std::string_view label;
  std::string_view in_summary;
  /// An ANSI colour.
  int colour;
};

/// By Verdict.
constexpr std::array<Wording, 6> kWordings{{{"PASS", "passed", 32},
                                            {"SKIP", "skipped", 33},
                                            {"FAIL", "failed", 31},
                                            {"CRASH", "crashed", 31},
                                            {"HANG", "timed out", 31},
                                            {"BAD", "refused as bad input", 31}}};

std::string indented(const std::string& text) {
  std::string all;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) all += "       " + line + '\n';
  return all;
}

}  // namespace

Console::Console(FILE* out, const std::vector<RunTitle>& titles, bool verbose)
    : out_(out),
      verbose_(verbose),
      colours_(is_terminal(out) && std::getenv("NO_COLOR") == nullptr),
      total_(titles.size()) {
  for (const RunTitle& title : titles) {
    name_width_ = std::max(name_width_, title.scenario.size());
    variant_width_ = std::max(variant_width_, title.variant().size());
  }
  status.show(reported_, total_);
}

std::string Console::painted(Verdict verdict, std::string_view text) const {
  if (!colours_) return std::string(text);
  return fmt::format("\033[1;{}m{}\033[0m", kWordings[raw(verdict)].colour, text);
}

std::string Console::line_of(const Record& record) const {
  const RunResult& result = record.result;
  const Verdict verdict = result.verdict;
  const RunTitle& title = record.title;
  std::string line = fmt::format(
      "{}  {:{}}  {:{}}  ", painted(verdict, fmt::format("{:5}", kWordings[raw(verdict)].label)),
      title.scenario, name_width_, title.variant(), variant_width_);
  if (verdict == Verdict::skipped) line += result.message;
  if (verdict == Verdict::passed) {
    line += count_of(result.completions, "completion") + " in " + microseconds(result.time);
    for (const auto& [what, value] : result.measurements)
      line += fmt::format(", {} {:.9g}", what, value);
    for (const FaultCount& count : result.faults) {
      if (count.fired == 0) line += fmt::format(", {} never fired", count.fault);
    }
  }
  return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

void Console::report(const Record& record) {
  const RunResult& result = record.result;
  const Verdict verdict = result.verdict;
  ++counts_[verdict];
  ++reported_;
  status.clear();
  if (!record.transcript.empty()) {
    say(fmt::format("{} on {}\n{}", record.title.scenario, record.title.variant(),
                    record.transcript));
  }
  say(line_of(record));
  if (verdict == Verdict::bad_input) {
    if (refusals_.insert(result.message).second) fmt::print(stderr, "{}\n", result.message);
  } else if (verdict > Verdict::skipped) {
    const bool shown = verbose_ && verdict == Verdict::failed;
    say(indented(result.message));
    if (!shown && !record.output.empty()) say(indented("printed:\n" + record.output));
  }
  if (!record.transcript.empty()) say("\n");
  status.show(reported_, total_);
}

void Console::summarise() {
  status.clear();
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : counts_) {
    parts.push_back(
        painted(verdict, fmt::format("{} {}", count, kWordings[raw(verdict)].in_summary)));
  }
  if (reported_ < total_) parts.push_back(fmt::format("{} not started", total_ - reported_));
  say(fmt::format("{}{}{}\n", count_of(total_, "run"), parts.empty() ? "" : ": ",
                  fmt::join(parts, ", ")));
}

void Console::say(std::string_view text) const {
  if (std::fwrite(text.data(), 1, text.size(), out_) != text.size() || std::fflush(out_) != 0) {
    cannot_write("-", "the output", errno);
  }
}

}  // namespace hcasim::runner
