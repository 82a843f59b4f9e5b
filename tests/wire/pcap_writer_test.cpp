#include "runner/trace/pcap_writer.hpp"

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <sstream>

#include "model/wire/link_frames.hpp"
#include "runner/input_error.hpp"
#include "tests/wire/sample_packets.hpp"

namespace hcasim::runner {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Wireshark's name for a field, and its value as tshark prints it.
using Dissection = std::map<std::string, std::string>;

Time time_of(size_t index) { return index * 123'456'789'123; }

void add_route(const Route& route, Dissection& fields) {
  if (route.link == LinkType::infiniband) {
    fields["infiniband.lrh.sl"] = fmt::to_string(route.sl);
    fields["infiniband.lrh.slid"] = fmt::to_string(route.source);
    fields["infiniband.lrh.dlid"] = fmt::to_string(route.destination);
  }
  if (route.vlan_tag) {
    fields["vlan.id"] = fmt::to_string(*route.vlan_tag & kVlanIdMask);
    fields["vlan.priority"] = fmt::to_string(route.sl);
  }
  if (route.network == Network::grh) {
    fields["infiniband.grh.tclass"] = fmt::to_string(route.traffic_class);
    fields["infiniband.grh.flowlabel"] = fmt::to_string(route.flow_label);
    fields["infiniband.grh.hoplmt"] = fmt::to_string(route.hop_limit);
  }
  if (route.network == Network::ipv4) {
    fields["ip.checksum.status"] = "1";
    fields["ip.dst"] = fmt::format("{}", fmt::join(ConstBytes(route.dgid).last(4), "."));
  }
  if (route.network == Network::ipv6) fields["ipv6.hlim"] = fmt::to_string(route.hop_limit);
}

void add_extensions(const Transport& transport, Dissection& fields) {
  using enum PacketTraits::Flag;
  const PacketTraits& kind = traits(transport.type);
  if (transport.service == Service::ud) {
    fields["infiniband.deth.q_key"] = fmt::format("{:#018x}", transport.qkey);
    fields["infiniband.deth.srcqp"] = fmt::format("{:#010x}", raw(transport.source));
  }
  if (kind.has(kRdmaHeader | kAtomicHeader)) {
    fields["infiniband.reth.va"] = fmt::format("{:#018x}", transport.remote_address);
    fields["infiniband.reth.r_key"] = fmt::format("{:#010x}", transport.remote_key);
  }
  if (kind.has(kRdmaHeader))
    fields["infiniband.reth.dmalen"] = fmt::to_string(transport.dma_length);
  if (kind.has(kAtomicHeader)) {
    fields["infiniband.atomiceth.swapdt"] = fmt::to_string(transport.swap_or_add);
    fields["infiniband.atomiceth.cmpdt"] = fmt::to_string(transport.compare);
  }
  if (kind.has(kAckHeader)) {
    fields["infiniband.aeth.syndrome.opcode"] = fmt::to_string(raw(transport.ack.kind));
    fields["infiniband.aeth.msn"] = fmt::to_string(transport.msn);
  }
  if (kind.has(kAtomicAckHeader)) {
    fields["infiniband.atomicacketh.origremdt"] = fmt::to_string(transport.swap_or_add);
  }
  if (kind.has(kImmediate | kInvalidate)) {
    fields[kind.has(kImmediate) ? "infiniband.immdt" : "infiniband.ieth"] =
        fmt::format("{:08x}", transport.immediate);
  }
}

Dissection expected_of(const Packet& packet, Time time) {
  const Transport& transport = packet.transport;
  Dissection fields{
      {"frame.time_epoch", fmt::format("{}.{:09}", time / kSecond, time % kSecond / kNanosecond)},
      {"infiniband.bth.opcode", fmt::to_string(wire_opcode(transport.service, transport.type))},
      {"infiniband.bth.destqp", fmt::format("{:#08x}", raw(transport.destination))},
      {"infiniband.bth.psn", fmt::to_string(raw(transport.psn))},
      {"infiniband.bth.p_key", fmt::to_string(transport.pkey)},
      {"infiniband.bth.padcnt", fmt::to_string(-packet.payload.size() % 4)},
      {"_ws.malformed", ""}};
  add_route(packet.route, fields);
  // Wireshark 4.0 does not know the headers of XRC.
  if (transport.service != Service::xrc) add_extensions(transport, fields);
  return fields;
}

/// What tshark finds in each frame for the fields that any of `wanted` names.
std::vector<Dissection> dissect(const std::string& capture, const std::vector<Dissection>& wanted) {
  Dissection names;
  for (Dissection fields : wanted) names.merge(fields);
  const std::string table = capture + ".tsv";
  std::string command = fmt::format(
      "tshark -n -r {} >{} -o ip.check_checksum:TRUE -T fields -E occurrence=f", capture, table);
  for (const auto& [name, value] : names) command += " -e " + name;
  EXPECT_EQ(std::system(command.c_str()), 0) << command;

  std::vector<Dissection> frames;
  std::ifstream rows(table);
  for (std::string row; std::getline(rows, row);) {
    std::istringstream cells(row);
    Dissection& fields = frames.emplace_back();
    for (const auto& [name, value] : names) std::getline(cells, fields[name], '\t');
  }
  std::filesystem::remove(table);
  return frames;
}

class PcapOnLink : public testing::TestWithParam<LinkType> {};

TEST_P(PcapOnLink, WiresharkFindsEveryFieldOfEveryOpcode) {
  const std::string path = fmt::format("{}hcasim-{}.pcap", testing::TempDir(), getpid());
  PcapWriter writer(path, GetParam());
  std::vector<Dissection> expected;
  for (const PacketPtr& packet : SamplePackets().all(GetParam())) {
    const Time time = time_of(expected.size());
    writer.on_event({time, 0, PacketEvent{.outbound = true, .packet = packet.get()}});
    writer.on_event({time, 1, PacketEvent{.outbound = false, .packet = packet.get()}});
    expected.push_back(expected_of(*packet, time));
  }
  writer.finish();

  const std::vector<Dissection> found = dissect(path, expected);
  std::filesystem::remove(path);
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) {
    for (const auto& [name, value] : expected[i]) {
      EXPECT_EQ(found[i].at(name), value) << name << " of frame " << i + 1;
    }
  }
}

TEST_P(PcapOnLink, WiresharkReadsPauseFramesAndCredits) {
  const std::string path = fmt::format("{}hcasim-{}.pcap", testing::TempDir(), getpid());
  const bool ethernet = GetParam() == LinkType::ethernet;
  const PacketPtr frame =
      ethernet ? make_link_frame(PauseFrame{only(3) | only(5), {0, 0, 0, 0xffff}}, Mac{2})
               : make_link_frame(CreditPacket{.lane = 5, .sent = 0x123, .limit = 0xabc});
  const Dissection expected = ethernet ? Dissection{{"eth.dst", "01:80:c2:00:00:01"},
                                                    {"macc.opcode", "0x0101"},
                                                    {"macc.cbfc.enbv", "0x0028"},
                                                    {"macc.cbfc.pause_time.c3", "65535"},
                                                    {"macc.cbfc.pause_time.c5", "0"}}
                                       : Dissection{{"infiniband_link.op", "0"},
                                                    {"infiniband_link.vl", "5"},
                                                    {"infiniband_link.fctbs", "291"},
                                                    {"infiniband_link.fccl", "2748"}};
  PcapWriter writer(path, GetParam());
  writer.on_event({0, kFabricNode, LinkFrameEvent{{}, frame.get()}});
  writer.finish();
  EXPECT_THAT(dissect(path, {expected}), testing::ElementsAre(expected));
  std::filesystem::remove(path);
}

INSTANTIATE_TEST_SUITE_P(Pcap, PcapOnLink,
                         testing::Values(LinkType::infiniband, LinkType::ethernet),
                         [](const auto& link) {
                           return link.index == 0 ? "infiniband" : "ethernet";
                         });

TEST(Pcap, NamesAFileThatCannotBeCreated) {
  EXPECT_THAT([] { PcapWriter("/no/such/folder/x.pcap", LinkType::ethernet); },
              ThrowsMessage<InputError>(HasSubstr("x.pcap: cannot write the capture: No such")));
}

TEST(Pcap, ReportsAFullDiskWhetherItShowsEarlyOrAtTheEnd) {
  const PacketPtr packet = make_packet({}, kMaxMtu);
  for (const int count : {1, 1000}) {
    PcapWriter writer("/dev/full", LinkType::infiniband);
    for (int i = 0; i < count; ++i) writer.on_event({0, 0, PacketEvent{true, packet.get()}});
    EXPECT_THAT([&] { writer.finish(); }, ThrowsMessage<InputError>(HasSubstr("No space left")));
  }
}

}  // namespace
}  // namespace hcasim::runner
