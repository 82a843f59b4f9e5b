#include "model/ethernet/frame_headers.hpp"

#include <gtest/gtest.h>

#include <random>

#include "model/wire/checksums.hpp"

namespace hcasim::ethernet {
namespace {

TEST(InternetSum, IsThatOfRfc1071) {
  const std::array<uint8_t, 8> bytes{0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7};
  EXPECT_EQ(internet_sum(0, bytes), 0xddf2);
  EXPECT_EQ(internet_sum(0xf204, ConstBytes(bytes).subspan(4)), 0xddf2);
  EXPECT_EQ(internet_sum(0, ConstBytes(bytes).first(3)), 0xf201);
}

/// Random bytes under just enough of a header to be taken for IP, with any lengths.
std::vector<uint8_t> random_frame(std::mt19937& random) {
  std::vector<uint8_t> frame(kShortestFrame + random() % 100);
  std::ranges::generate(frame, std::ref(random));
  const uint32_t ip = kHeaderSize + random() % 2 * kTagSize;
  const uint8_t protocol = random() % 2 == 0 ? kTcpProtocol : kUdpProtocol;
  const bool v4 = random() % 2 == 0;
  be16(kAddressesSize).set(frame, 0x8100);
  be16(ip - 2).set(frame, v4 ? kIpv4Ethertype : kIpv6Ethertype);
  bits(be8(ip), 4, 4).set(frame, v4 ? 4 : 6);
  frame[ip + (v4 ? 2 : 4)] = 0;
  if (v4) frame[ip + 6] = frame[ip + 7] = 0;
  frame[ip + (v4 ? 9 : 6)] = protocol;
  return frame;
}

TEST(FrameHeaders, FilledChecksumsHoldUntilABitFlips) {
  std::mt19937 random(1);
  int with_l4 = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::vector<uint8_t> frame = random_frame(random);
    FrameHeaders headers(frame);
    headers.fill_l3_checksum();
    headers.fill_l4_checksum();
    const FrameStatus status = FrameHeaders(frame).status();
    ASSERT_EQ(status.l3_ok, status.l3 != FrameStatus::L3::none);
    ASSERT_EQ(status.l4_ok, status.l4 != FrameStatus::L4::none);
    with_l4 += status.l4_ok ? 1 : 0;
    // Byte 19 is part of an address in both versions of IP.
    frame[headers.ethernet_size() + 19] ^= 1U << random() % 8;
    ASSERT_FALSE(FrameHeaders(frame).status().l4_ok);
  }
  EXPECT_GT(with_l4, 10'000);
}

TEST(FrameHeaders, ANewTrafficClassLeavesTheChecksumsRightOrWrong) {
  std::mt19937 random(1);
  for (int round = 0; round < 5'000; ++round) {
    std::vector<uint8_t> frame = random_frame(random);
    FrameHeaders headers(frame);
    if (headers.key().ip_version == 0) continue;
    if (round % 2 == 0) headers.fill_l3_checksum();
    const FrameStatus before = headers.status();
    const uint8_t traffic_class = random();
    headers.set_traffic_class(traffic_class);
    const FrameHeaders after(frame);
    ASSERT_EQ(after.key().traffic_class, traffic_class);
    ASSERT_EQ(after.status().l3_ok, before.l3_ok);
    ASSERT_EQ(after.status().l4_sum, before.l4_sum);
  }
}

}  // namespace
}  // namespace hcasim::ethernet
