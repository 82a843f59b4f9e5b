#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "firmware_if/mlx5/cqe.hpp"
#include "firmware_if/mlx5/signature.hpp"
#include "runner/decode/scanner.hpp"

namespace hcasim::runner::decode {
namespace {

using namespace mlx5::cqe;
using Cqe = std::vector<uint8_t>;

class RealCqes : public testing::Test {
 protected:
  void SetUp() override {
    const std::filesystem::path folder = HCASIM_SOURCE_DIR "/../shared/data/cqe-dumps";
    if (!exists(folder)) GTEST_SKIP() << "no dumps in " << folder;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != ".txt") continue;
      const auto keep = [&](const LoggedCqe& cqe) {
        dumps_[std::stoi(file.path().filename())].assign(cqe.bytes().begin(), cqe.bytes().end());
      };
      Scanner scanner(keep, [](size_t) {});
      scanner.feed((std::ostringstream() << std::ifstream(file.path()).rdbuf()).str());
      scanner.finish();
    }
  }

  /// The model's CQE for this cause, with the fields that identify the run taken from `real`.
  static Cqe like(ConstBytes real, std::optional<Cause> cause, uint32_t position) {
    const bool responder = kOpcode.get<Opcode>(real) == Opcode::responder_error;
    Completion completion{.kind = responder ? CompletionKind::send : CompletionKind::request,
                          .qpn = kQpn.get<Qpn>(real),
                          .user_index = kUserIndex.get<uint32_t>(real),
                          .wqe_index = kWqeCounter.get<uint16_t>(real),
                          .wqe_opcode = kWqeOpcode.get<uint8_t>(real),
                          .solicited = kSolicited.get<bool>(real),
                          .timestamp = kTimestamp.get(real)};
    if (cause) {
      const VendorCode codes = find_vendor_code(mlx5::family().vendor_codes, {*cause});
      completion.syndrome = info(*cause).syndrome;
      completion.vendor_error = codes.vendor;
      completion.hardware_error = codes.hardware;
    }
    Cqe cqe(kSize);
    encode(completion, {position, kOwner.get<bool>(real)}, cqe);
    return cqe;
  }

  /// By the number of the file.
  std::map<int, Cqe> dumps_;
};

// For these the report tells the CQE's position, so the signature is predicted too.
TEST_F(RealCqes, TheModelWritesTheSame64Bytes) {
  using enum Cause;
  EXPECT_EQ(like(dumps_[1], std::nullopt, 0), dumps_[1]);
  EXPECT_EQ(like(dumps_[2], rnr_retries_exceeded, 0), dumps_[2]);
  EXPECT_EQ(like(dumps_[7], gather_unknown_key, 0), dumps_[7]);
  EXPECT_EQ(like(dumps_[19], scatter_freed_key, 1), dumps_[19]);
  EXPECT_EQ(like(dumps_[23], key_list_misaligned, 0), dumps_[23]);
  EXPECT_EQ(mlx5::xor_of(dumps_[24]), 0xff ^ 8);
}

TEST_F(RealCqes, TheModelWritesTheSameButForTheSignatureAndTheSolicitedBit) {
  using enum Cause;
  for (const auto& [number, cause] : {std::pair{3, peer_invalid_request},
                                      {4, peer_invalid_request},
                                      {5, peer_access_error},
                                      {6, peer_access_error},
                                      {8, gather_out_of_bounds},
                                      {10, remote_unknown_key},
                                      {11, peer_access_error},
                                      {14, peer_operation_error},
                                      {15, gather_freed_key},
                                      {16, key_list_too_long},
                                      {17, remote_read_bus_fault},
                                      {20, peer_access_error},
                                      {21, key_list_too_long},
                                      {22, window_already_free}}) {
    const Cqe& real = dumps_[number];
    Cqe ours = like(real, cause, 0);
    for (const Field field : {kSignature, kSolicited}) field.set(ours, field.get(real));
    EXPECT_EQ(ours, real) << "dump " << number;
  }
}

}  // namespace
}  // namespace hcasim::runner::decode
