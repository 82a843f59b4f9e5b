#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "runner/decode/known_causes.hpp"

namespace hcasim::runner::decode {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Result {
  int status;
  std::string output;
};

Result decode(std::string_view arguments, std::string_view input = "") {
  const std::string command =
      fmt::format("printf '{}' | '{}' decode {}", input, HCASIM_COMMAND, arguments);
  FILE* pipe = popen(command.c_str(), "r");
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  const int status = pclose(pipe);
  return {WEXITSTATUS(status), output};
}

TEST(DecodeCommand, RealDumpsGiveTheExpectedFields) {
  const std::filesystem::path folder = HCASIM_SOURCE_DIR "/../shared/data/cqe-dumps";
  if (!exists(folder)) GTEST_SKIP() << "no dumps in " << folder;
  std::ifstream table(folder / "expected.csv");
  std::string row;
  std::getline(table, row);
  int count = 0;
  for (; std::getline(table, row); ++count) {
    std::istringstream cells(row);
    const auto next = [&] {
      std::string cell;
      std::getline(cells, cell, ',');
      return cell;
    };
    const json cqes = json::parse(decode("--json " + (folder / next()).string()).output);
    ASSERT_EQ(cqes.size(), 1) << row;
    const json& cqe = cqes[0];
    EXPECT_EQ(cqe["family"], next()) << row;
    const char* index = cqe["family"] == "mlx4" ? "wqe_index" : "wqe_counter";
    for (const char* field : {"opcode", "syndrome", "vendor_err", "qpn", index, "wqe_opcode"}) {
      const std::string cell = next();
      EXPECT_EQ(cqe.value(field, -1), cell.empty() ? -1 : std::stoi(cell, nullptr, 16))
          << field << " of " << row;
    }
    EXPECT_EQ(cqe["causes"].empty(), cqe["status"] == "success") << row;
  }
  EXPECT_EQ(count, 32);
}

TEST(DecodeCommand, GivesStatusFieldsAndTheCauseThatFitsTheHardwareCode) {
  const Result result = decode("", "00000000 93005204 0a000123 00070fd2");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output,
              AllOf(HasSubstr("mlx5 requester CQE, status loc_prot_err (4)"), HasSubstr("0x123"),
                    HasSubstr("seen      The key of memory that is to be read was freed"),
                    Not(HasSubstr("names no region"))));
}

TEST(DecodeCommand, SaysHowWellTheCodesAreKnown) {
  EXPECT_THAT(decode("", "00000000 77005304 0a000123 00070fd2").output,
              HasSubstr("runs past its region (but with hw_err_synd 0x9d)"));
  EXPECT_THAT(decode("", "00000000 9d003304 00000123 00070fe0").output, HasSubstr("inferred  The"));
  EXPECT_THAT(decode("", "00000000 9d00ee04 00000123 00070fe0").output, HasSubstr("No cause is"));
}

TEST(DecodeCommand, JsonIsOneArrayWithIntegerFields) {
  const json cqes = json::parse(
      decode("--json -", "00000000 00008a12 0a000123 00070fd2\\n(synd 0x16 vend 0x87)").output);
  ASSERT_EQ(cqes.size(), 2);
  EXPECT_EQ(cqes[0]["qpn"], 0x123);
  EXPECT_EQ(cqes[0]["status_code"], 9);
  EXPECT_EQ(cqes[0]["causes"][0]["name"], "peer_invalid_request");
  EXPECT_EQ(cqes[1]["line"], 2);
  EXPECT_FALSE(cqes[1].contains("qpn"));
}

TEST(DecodeCommand, BadInputExitsWith2AndSaysWhy) {
  for (const auto& [arguments, input, message] : std::vector<std::array<std::string, 3>>{
           {"2>&1", "hello", "standard input: found no CQE"},
           {"--json 2>/dev/null", "", "[]"},
           {"2>&1", "\\nmlx5: a: got completion with error:", "input:2: this message's dump is"},
           {"/no/such.log 2>&1", "", "/no/such.log: cannot read the log: No such file"},
           {"/ 2>&1", "", "Is a directory"},
           {"2>&1 >/dev/full", "(synd 0x16 vend 0x87)", "No space left"}}) {
    const Result result = decode(arguments, input);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.output, HasSubstr(message));
  }
}

TEST(DecodeCommand, ALogOfOneLongLineCostsNoMoreThanAnother) {
  const std::string log =
      "yes 'row 00000000 00000000 00000000 00000000 ib_mlx5_log ' | tr -d '\\n' | head -c 30000000";
  const std::string command =
      fmt::format("{} | prlimit --cpu=12 '{}' decode 2>/dev/null", log, HCASIM_COMMAND);
  EXPECT_EQ(WEXITSTATUS(std::system(command.c_str())), 2);
}

TEST(KnownCauses, EveryCauseWithVendorCodesHasASummaryThatIsPlainJsonText) {
  for (const Family* family : families()) {
    for (const VendorCode& row : family->vendor_codes) {
      EXPECT_NE(summary(row.cause), info(row.cause).name) << "add it in known_causes.cpp";
      EXPECT_EQ(summary(row.cause).find_first_of("\"\\"), std::string_view::npos);
    }
  }
}

}  // namespace
}  // namespace hcasim::runner::decode
