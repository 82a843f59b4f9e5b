// A log for `decode`, which must give the same valid JSON whole as in pieces.

#include <nlohmann/json.hpp>

#include "runner/decode/explain.hpp"
#include "runner/decode/scanner.hpp"
#include "tests/decode/samples.hpp"
#include "tests/fuzz/support/require.hpp"
#include "tests/fuzz/target.hpp"

namespace hcasim::fuzz {
namespace {

using namespace runner::decode;

std::string decode(std::string_view log, size_t piece_size) {
  std::string out;
  const auto explain = [&](const LoggedCqe& cqe) {
    explain_as_text(cqe, out);
    const size_t start = out.size();
    explain_as_json(cqe, out);
    require(nlohmann::json::accept(out.substr(start)), "a CQE is a JSON object");
    require(cqe.line() >= 1 && cqe.line() <= log.size(), "a CQE's line is in the log");
  };
  Scanner scanner(explain, [&](size_t line) { out += std::to_string(line); });
  for (size_t at = 0; at < log.size(); at += piece_size) scanner.feed(log.substr(at, piece_size));
  scanner.finish();
  return out;
}

}  // namespace

std::vector<Input> seeds() {
  std::vector<std::string> logs{
      "CQE  number 3, 64 bytes, written at 1.783 us\n" + kSuccess,
      "cqe cq=a index=0 qp=a bytes=" + replaced(replaced(kZeros + kLastA, " ", ""), "\n", ""),
      "on ConnectX-3\r\n\x1b[31m" + replaced(kHeader + kWordsA, "\n", "\\n\\t#012")};
  for (const Sample& sample : kSamples) logs.push_back(sample.log);
  std::vector<Input> inputs;
  inputs.reserve(logs.size());
  for (const std::string& log : logs) inputs.emplace_back(log.begin(), log.end());
  return inputs;
}

void run(ConstBytes input) {
  const std::string log(input.begin(), input.end());
  require(decode(log, log.size()) == decode(log, 1 + log.size() % 61),
          "the pieces in which a log comes make no difference");
}

}  // namespace hcasim::fuzz
