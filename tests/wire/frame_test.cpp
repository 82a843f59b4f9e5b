#include "model/wire/frame.hpp"

#include <gmock/gmock.h>
#include <pcap/pcap.h>

#include <filesystem>
#include <tuple>

#include "tests/wire/sample_packets.hpp"

namespace hcasim {
namespace {

using Frame = std::vector<uint8_t>;
using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr std::array kLinks{LinkType::infiniband, LinkType::ethernet};

Frame frame_of(const Packet& packet) {
  Frame frame;
  encode_frame(packet, frame);
  return frame;
}

Frame last(const Frame& frame, size_t count) { return {frame.end() - count, frame.end()}; }

auto members(const Route& r) {
  return std::tuple(r.link, r.network, r.sl, r.traffic_class, r.hop_limit, r.vlan_tag,
                    r.udp_source_port, r.ipv4_id, r.flow_label, r.source, r.destination, r.sgid,
                    r.dgid);
}

auto members(const Transport& t) {
  return std::tuple(t.service, t.type, t.solicited, t.ack_request, t.migrated, t.pkey, t.ack.kind,
                    t.ack.value, t.destination, t.psn, t.msn, t.immediate, t.remote_key,
                    t.dma_length, t.remote_address, t.swap_or_add, t.compare, t.qkey, t.source,
                    t.srq);
}

std::vector<Frame> read_capture(const std::filesystem::path& path) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> file(
      pcap_open_offline(path.c_str(), error.data()), pcap_close);
  if (!file) throw std::runtime_error(error.data());
  std::vector<Frame> frames;
  pcap_pkthdr header{};
  while (const uint8_t* data = pcap_next(file.get(), &header)) {
    frames.emplace_back(data, data + header.caplen);
  }
  return frames;
}

// Captured on a ConnectX-4 Lx, and published in Scapy's tests of RoCE.
TEST(Frame, ReproducesARealCnp) {
  Frame real{0xe4, 0x1d, 0x2d, 0xab, 0x2b, 0xc2, 0x7c, 0xfe, 0x90, 0x64, 0x3b, 0x32, 0x08,
             0x00, 0x45, 0xc2, 0x00, 0x3c, 0x71, 0x8c, 0x40, 0x00, 0x40, 0x11, 0x91, 0x61,
             0x0a, 0x00, 0x11, 0x01, 0x0a, 0x00, 0x12, 0x01, 0x00, 0x00, 0x12, 0xb7, 0x00,
             0x28, 0x00, 0x00, 0x81, 0x00, 0xff, 0xff, 0x40, 0x00, 0x01, 0x18};
  real.resize(real.size() + 20);
  real.insert(real.end(), {0x82, 0xfd, 0x00, 0x2a});
  const PacketPtr cnp = decode_frame(LinkType::ethernet, real);
  ASSERT_TRUE(cnp);
  EXPECT_EQ(cnp->transport.type, PacketType::cnp);
  EXPECT_EQ(cnp->transport.destination, Qpn{0x118});
  EXPECT_FALSE(cnp->corrupt);
  EXPECT_EQ(frame_of(*cnp), real);
}

TEST(Frame, ReproducesSoftRoceByteForByte) {
  const std::filesystem::path folder = HCASIM_SOURCE_DIR "/../shared/data/softroce-pcap";
  if (!exists(folder)) GTEST_SKIP() << "no captures in " << folder;
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".pcap") continue;
    for (const Frame& frame : read_capture(file)) {
      SCOPED_TRACE(file.path().filename());
      const PacketPtr packet = decode_frame(LinkType::ethernet, frame);
      ASSERT_TRUE(packet);
      EXPECT_FALSE(packet->corrupt);
      EXPECT_EQ(frame_of(*packet), frame);
      ++count;
    }
  }
  EXPECT_EQ(count, 64);
}

TEST(Frame, CarriesTheLongestHeadersThereAre) {
  const PacketPtr packet =
      make_packet({.link = LinkType::ethernet, .network = Network::ipv6, .vlan_tag = 5}, 0);
  packet->transport = {.service = Service::dc,
                       .type = PacketType::masked_compare_swap,
                       .swap_or_add = 1,
                       .compare = 2,
                       .masks = {3, 4, 4},
                       .dc = {0x0102030405060708, 6, Psn{7}},
                       .source = Qpn{8}};
  const PacketPtr decoded = decode_frame(LinkType::ethernet, frame_of(*packet));
  ASSERT_TRUE(decoded);
  const Transport& found = decoded->transport;
  EXPECT_FALSE(decoded->corrupt);
  EXPECT_EQ(members(found), members(packet->transport));
  EXPECT_EQ(std::tuple(found.masks.swap_or_add, found.masks.compare, found.masks.size),
            std::tuple(3U, 4U, 4U));
  EXPECT_EQ(std::tuple(found.dc.key, found.dc.connection, found.dc.oldest),
            std::tuple(0x0102030405060708U, 6U, Psn{7}));
}

// The values are those of an acknowledgement in Wireshark's sample capture infiniband.pcap.
TEST(Frame, HasTheIcrcAndVcrcOfARealInfiniBandPort) {
  const PacketPtr ack = make_packet({.source = 1, .destination = 4}, 0);
  ack->transport = {.type = PacketType::acknowledge,
                    .destination = Qpn{0x870408},
                    .psn = Psn{0xd40a55},
                    .msn = 1};
  EXPECT_THAT(last(frame_of(*ack), 6), ElementsAre(0xa8, 0x03, 0x55, 0x50, 0x30, 0x81));
}

// The values are those of an acknowledgement from a Mellanox adapter, in Scapy's tests.
TEST(Frame, HasTheIcrcOfARealRoceV1Port) {
  const Gid gid{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 15, 0, 0, 2};
  const PacketPtr ack = make_packet({.link = LinkType::ethernet,
                                     .network = Network::grh,
                                     .traffic_class = 2,
                                     .hop_limit = 64,
                                     .sgid = gid,
                                     .dgid = gid},
                                    0);
  ack->transport = {.type = PacketType::acknowledge,
                    .ack = {.value = 0},
                    .destination = Qpn{0x109},
                    .psn = Psn{0xa788c0},
                    .msn = 5};
  EXPECT_THAT(last(frame_of(*ack), 4), ElementsAre(0x25, 0xf0, 0xc0, 0x38));
}

TEST(Frame, EveryPacketSurvivesARoundTrip) {
  SamplePackets samples;
  for (const LinkType link : kLinks) {
    for (const PacketPtr& sent : samples.all(link)) {
      sent->corrupt = samples.bits(1);
      const PacketPtr received = decode_frame(link, frame_of(*sent));
      ASSERT_TRUE(received);
      EXPECT_EQ(members(received->route), members(sent->route));
      EXPECT_EQ(members(received->transport), members(sent->transport));
      EXPECT_TRUE(std::ranges::equal(received->payload, sent->payload));
      EXPECT_EQ(received->corrupt, sent->corrupt);
    }
  }
}

TEST(Frame, WireBytesAreTheFrameAndWhatTheLinkAdds) {
  constexpr size_t kDelimiters = 2;
  constexpr size_t kPreambleFcsAndGap = 8 + 4 + 12;
  for (const LinkType link : kLinks) {
    for (const PacketPtr& packet : SamplePackets().all(link)) {
      EXPECT_EQ(packet->wire_bytes() - frame_of(*packet).size(),
                link == LinkType::infiniband ? kDelimiters : kPreambleFcsAndGap);
    }
  }
}

TEST(Frame, IcrcOutlastsARouterButNotAChangedPayload) {
  for (const LinkType link : kLinks) {
    for (const PacketPtr& packet : SamplePackets().all(link)) {
      if (packet->route.network == Network::none || packet->payload.empty()) continue;
      const auto icrc = [&] {
        Frame checksums = last(frame_of(*packet), link == LinkType::infiniband ? 6 : 4);
        checksums.resize(4);
        return checksums;
      };
      const Frame before = icrc();
      Route& route = packet->route;
      route.source = route.destination = route.flow_label = route.hop_limit = 1;
      route.traffic_class = route.sl = 1;
      EXPECT_EQ(icrc(), before);
      packet->payload.back() ^= 1;
      EXPECT_NE(icrc(), before);
    }
  }
}

TEST(Frame, GrhAreaHoldsTheNetworkHeaderOfTheFrame) {
  for (const PacketPtr& packet : SamplePackets().all(LinkType::ethernet)) {
    Frame expected(packet->route.network == Network::ipv4 ? 20 : 0);
    const Frame frame = frame_of(*packet);
    std::copy_n(&frame[packet->route.vlan_tag ? 18 : 14], kGrhSize - expected.size(),
                std::back_inserter(expected));
    std::array<uint8_t, kGrhSize> grh{1};
    encode_grh(*packet, grh);
    EXPECT_THAT(grh, ElementsAreArray(expected));
  }
}

TEST(Frame, IgnoresPaddingAndRefusesTruncation) {
  for (const LinkType link : kLinks) {
    for (const PacketPtr& packet : SamplePackets().all(link)) {
      Frame frame = frame_of(*packet);
      EXPECT_FALSE(decode_frame(link, ConstBytes(frame).first(frame.size() - 1)));
      frame.resize(frame.size() + 6);
      const PacketPtr padded = decode_frame(link, frame);
      ASSERT_TRUE(padded && !padded->corrupt);
      EXPECT_EQ(padded->payload.size(), packet->payload.size());
    }
  }
}

TEST(Frame, NamesTheFieldThatIsWrongUnlessItIsOfAnotherProtocol) {
  using enum HeaderField;
  const auto flaw = [](LinkType link, Network network, size_t byte, uint8_t flipped) {
    Frame frame = frame_of(*make_packet({.link = link, .network = network}, 0));
    frame[byte] ^= flipped;
    EXPECT_FALSE(decode_frame(link, frame));
    const std::optional<HeaderFlaw> found = find_flaw(link, frame);
    return found ? std::optional(found->field) : std::nullopt;
  };
  EXPECT_EQ(flaw(LinkType::infiniband, Network::none, 0, 1), link_version);
  EXPECT_EQ(flaw(LinkType::infiniband, Network::none, 1, 2), link_next_header);
  EXPECT_EQ(flaw(LinkType::infiniband, Network::grh, 4, 1), link_length);
  EXPECT_EQ(flaw(LinkType::ethernet, Network::grh, 14, 0x10), grh_version);
  EXPECT_EQ(flaw(LinkType::ethernet, Network::grh, 14 + 6, 1), grh_next_header);
  EXPECT_EQ(flaw(LinkType::ethernet, Network::ipv6, 14 + 4, 1), grh_length);
  EXPECT_EQ(flaw(LinkType::ethernet, Network::ipv4, 14 + 8, 1), ip_checksum);
  // Another EtherType, IP protocol and UDP port.
  EXPECT_EQ(flaw(LinkType::ethernet, Network::grh, 13, 1), std::nullopt);
  EXPECT_EQ(flaw(LinkType::ethernet, Network::ipv6, 14 + 6, 1), std::nullopt);
  EXPECT_EQ(flaw(LinkType::ethernet, Network::ipv4, 14 + 20 + 3, 1), std::nullopt);
}

TEST(Frame, DamagedFramesGiveNothingOrAPacketThatFitsThem) {
  SamplePackets samples;
  int accepted = 0;
  for (const LinkType link : kLinks) {
    for (const PacketPtr& packet : samples.all(link)) {
      const Frame intact = frame_of(*packet);
      for (int round = 0; round < 200; ++round) {
        Frame frame = intact;
        if (round % 4 == 0) frame.resize(samples.bits(7));
        if (round % 16 == 0) samples.fill(frame);
        if (!frame.empty()) frame[samples.bits(7) % frame.size()] = samples.bits(8);
        if (const PacketPtr decoded = decode_frame(link, frame)) {
          ASSERT_LE(frame_of(*decoded).size(), frame.size());
          ++accepted;
        }
      }
    }
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace hcasim
