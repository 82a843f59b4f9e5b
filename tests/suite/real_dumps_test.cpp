// The CQEs that shipped scenarios produce, against those that real adapters wrote for the same
// cause.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "firmware_if/mlx5/cqe.hpp"
#include "firmware_if/mlx5/signature.hpp"
#include "runner/decode/scanner.hpp"
#include "tests/suite/harvest.hpp"

namespace hcasim::suite {
namespace {

using namespace mlx5::cqe;
using runner::decode::LoggedCqe;

struct Pairing {
  std::string dump;
  std::string scenario;
  /// Offsets of the bytes that differ; docs/reference/coverage.md says why.
  std::vector<size_t> differing{};
};

// clang-format off
const std::vector<Pairing> kPairings{
  {"01-success-send", "completions/send"},
  {"02-lib-rnr-retry", "field_reports/send_without_receive"},
  {"03-lib-inval-req-quoted", "field_reports/retry_count_of_twenty"},
  {"04-lib-inval-req-spaced", "field_reports/retry_count_of_twenty"},
  {"05-lib-rem-access-read", "errors/remote_access/read_freed_rkey"},
  {"06-lib-rem-access-atomic", "errors/remote_access/atomic_without_right", {63}},
  {"07-lib-loc-prot-send", "errors/local_protection/send_unknown_lkey"},
  {"08-lib-loc-prot-bounds", "field_reports/buffer_across_two_regions"},
  {"10-lib-loc-access-responder", "field_reports/refused_write_with_imm"},
  {"11-lib-rem-access-write-imm", "field_reports/refused_write_with_imm", {63}},
  {"12-lib-loc-prot-responder-a", "errors/receive/unknown_lkey", {36, 38, 39, 46, 50, 51, 53}},
  {"13-lib-loc-prot-responder-b", "errors/receive/unknown_lkey", {36, 38, 39, 46, 50, 51, 53}},
  {"14-lib-rem-op-send", "errors/receive/unknown_lkey"},
  {"15-kernel-free-mkey-send", "errors/local_protection/send_freed_lkey"},
  {"16-kernel-umr-too-long", "errors/windows/umr_list_too_long", {63}},
  {"17-kernel-iommu-responder", "errors/receive/peer_read_bus_fault"},
  {"19-syslog-loc-prot-read", "errors/local_protection/read_into_freed_region"},
  {"20-kernel-bytes-rem-access", "errors/remote_access/write_unknown_rkey"},
  {"21-kernel-bytes-umr-odp", "errors/windows/umr_list_too_long"},
  {"22-kernel-cqe-dump-umr-freed", "errors/windows/invalidate_twice"},
  {"23-mlx5e-umr-misaligned", "errors/windows/umr_list_misaligned"},
  {"24-mlx5e-no-inline-header", "raw_ethernet/errors"},
  {"25-dpdk-loc-prot", "errors/local_protection/send_before_region", {1, 2, 3, 4}},
  {"26-ucx-srq-loc-prot", "errors/receive/from_srq"},
  {"27-ucx-transport-retry", "errors/transport/retries_exceeded"},
  {"29-ucx-loc-prot-gpu", "errors/local_protection/send_bus_fault"},
};
// clang-format on

std::vector<LoggedCqe> read_dump(const std::filesystem::path& file) {
  std::vector<LoggedCqe> found;
  runner::decode::Scanner scanner([&](const LoggedCqe& cqe) { found.push_back(cqe); },
                                  [](size_t /*line*/) {});
  scanner.feed((std::ostringstream() << std::ifstream(file).rdbuf()).str());
  scanner.finish();
  return found;
}

/// Among the bytes that the log gives, and outside the fields that identify the run.
std::vector<size_t> differing_bytes(const LoggedCqe& real, std::vector<uint8_t> ours) {
  std::vector<Field> of_the_run{kQpn, kUserIndex, kWqeCounter, kOwner, kSignature};
  if (real.is(CqeTraits::success)) of_the_run.push_back(kTimestamp);
  for (const Field field : of_the_run) field.set(ours, field.get(real.bytes()));
  std::vector<size_t> offsets;
  for (size_t offset = 0; offset < ours.size(); ++offset) {
    if (real.get(be8(offset)).value_or(ours[offset]) != ours[offset]) offsets.push_back(offset);
  }
  return offsets;
}

TEST(RealDumps, ScenariosProduceTheSameBytes) {
  const std::filesystem::path folder = HCASIM_SOURCE_DIR "/../shared/data/cqe-dumps";
  if (!exists(folder)) GTEST_SKIP() << "no dumps in " << folder;
  for (const auto& [dump, scenario, differing] : kPairings) {
    SCOPED_TRACE(dump);
    const std::vector<LoggedCqe> logged = read_dump(folder / (dump + ".txt"));
    ASSERT_EQ(logged.size(), 1);
    const LoggedCqe& real = logged.front();
    const std::vector<Harvest> runs = harvest(scenario + ".yaml", {"connectx-5"});
    ASSERT_FALSE(runs.empty());
    // The first CQE of that kind in the file's last scenario: flushes come later.
    const auto& cqes = runs.back().cqes;
    const auto ours = std::ranges::find_if(
        cqes, [&](const Harvest::Cqe& cqe) { return kOpcode.get(cqe.bytes) == real.get(kOpcode); });
    ASSERT_NE(ours, cqes.end());
    EXPECT_EQ(differing_bytes(real, ours->bytes), differing);
    EXPECT_EQ(mlx5::xor_of(ours->bytes), static_cast<uint8_t>(~ours->position));
  }
}

}  // namespace
}  // namespace hcasim::suite
