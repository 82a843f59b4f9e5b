// A NIC in RTL as a host of its own.

#include <set>

#include "tests/rtl/rtl_workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Peer : public RtlWorkspace {
 protected:
  Peer() {
    write("write.yaml", R"(adapter: connectx-5
link: ethernet
qps: {a: {host: left, peer: b, mtu: 1024}, b: {host: right}}
buffers: {target: {host: right, size: 4KiB}}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 3001, data: {pattern: 1}, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
  - check: {buffer: target, length: 3001, data: {pattern: 1}}
)");
  }

  static std::string fields_in(const std::string& capture, const std::string& options) {
    const std::string command = "tshark -T fields -r " + capture + " " + options;
    EXPECT_EQ(std::system((command + " >fields 2>/dev/null").c_str()), 0);
    return contents_of("fields");
  }
};

TEST_F(Peer, PassesTheSuiteInLockstep) {
  EXPECT_THAT(
      expect_status(0, HCASIM_SOURCE_DIR "/configs/scenarios --rtl peer --lockstep"),
      AllOf(ContainsRegex("PASS +rtl/random_requests"), ContainsRegex("PASS +rtl/peer_faults")));
}

TEST_F(Peer, HasTheBytesThatPerftestWrites) {
  constexpr size_t kSize = 65536;
  const Ended ended = hcasim(
      "exec --link ethernet --rtl peer --lockstep --backpressure 0 -- sh -c '"
      "LD_PRELOAD=\"$LD_PRELOAD " HCASIM_DUMP_REGIONS "\" " HCASIM_SOURCE_DIR
      "/tests/exec/pair.sh mlx5_1 mlx5_0 ib_write_bw -F -s 65536 -n 20'");
  ASSERT_EQ(ended.status, 0) << ended.out << ended.err;
  // Each end sends from the first half of its region, and offers the second.
  const std::string sent = contents_of("mlx5_0").substr(0, kSize);
  EXPECT_GT(std::set(sent.begin(), sent.end()).size(), 200);
  EXPECT_TRUE(contents_of("mlx5_1").substr(kSize, kSize) == sent);
}

TEST_F(Peer, TakesAMessageThatIsLongerThanAnyBuffer) {
  expect_status(0,
                "write.yaml --rtl peer --lockstep --backpressure 0 --set qps.a.mtu=4096"
                " --set buffers.target.size=1MiB --set steps.0.post_send.length=1MiB");
}

TEST_F(Peer, IsInCapturesAndTraces) {
  EXPECT_THAT(expect_status(0, "write.yaml --rtl peer,ip=10.0.0.99 --pcap out.pcap --trace -"),
              HasSubstr("right tx op=ack"));
  EXPECT_EQ(fields_in("out.pcap", "-e ip.src -e infiniband.bth.opcode"),
            "10.0.0.1\t6\n10.0.0.1\t7\n10.0.0.1\t8\n10.0.0.99\t17\n");
}

TEST_F(Peer, NeedsNoHostInTheScenario) {
  write("dial.yaml", R"(link: ethernet
qps: {a: {host: left, state: rts, dest_qp_num: 256, dgid: 10.0.0.99, psn: 7}}
steps:
  - post_send: {qp: a, opcode: rdma_write, length: 0}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
)");
  expect_status(0, "dial.yaml --adapter connectx-5 --rtl peer --lockstep");
  // A QP that the scenario has is not connected before its time.
  expect_status(0, HCASIM_SOURCE_DIR
                "/configs/scenarios/field_reports/responder_comes_up_late.yaml --adapter connectx-3"
                " --set link=ethernet --rtl peer");
}

TEST_F(Peer, IsToldOnlyWhatItsMappingSays) {
  edit({"roce_responder.yaml", "0x00: key", "0x00: key + 1"});
  const std::string run = "write.yaml --rtl peer,map=my/roce_responder.yaml";
  EXPECT_THAT(expect_status(1, run), HasSubstr("rem_access_err"));
  EXPECT_THAT(expect_status(1, run + " --lockstep"),
              ContainsRegex("peer on right, at .*: the model sends no NAK"));
  edit({"roce_responder.yaml", "[write, read,", "[read,"});
  EXPECT_THAT(expect_status(1, run), ContainsRegex("SKIP .* lacks the feature write"));
}

TEST_F(Peer, Sends) {
  edit({"responder_framer.sv", "pad: pad,", "pad: pad, ack_request: 1'b1,"});
  std::filesystem::copy(HCASIM_SOURCE_DIR "/tests/rtl/peer", "my");
  write("send.yaml", R"(adapter: connectx-5
link: ethernet
qps: {a: {host: left, peer: b, mtu: 1024}, b: {host: right, psn: 0xffffff}}
buffers: {inbox: {host: left, size: 8}, words: {host: right, size: 16, data: "one word,another"}}
steps:
  - post_recv: {qp: a, buffer: inbox}
  - post_recv: {qp: a, buffer: inbox}
  - post_send: {qp: b, buffer: words, length: 8}
  - post_send: {qp: b, buffer: words, offset: 8, length: 8}
  - poll: {cq: a, expect: [{count: 2, wc: {byte_len: 8}}]}
  - poll: {cq: b, expect: [{count: 2, wc: {status: success}}]}
  - check: {buffer: inbox, data: ",another"}
)");
  const std::string run = "send.yaml --rtl peer=my/sender.sv,quiet_cycles=50";
  expect_status(0, run + " --pcap out.pcap");
  EXPECT_EQ(fields_in("out.pcap", "-Y arp.opcode==2 -e arp.src.proto_ipv4 -e arp.src.hw_mac"),
            "10.0.0.1\t02:00:c9:00:00:01\n");
  EXPECT_EQ(fields_in("out.pcap", "-Y udp.dstport==5000 -e ip.dst -e udp.payload"),
            "10.0.0.2\t0001000004\n");

  // Nothing retries in the block's place.
  EXPECT_THAT(expect_status(1, run + " --set 'faults=[drop: {host: right, nth: 1}]'"),
              HasSubstr("QP a expects 0xffffff"));
  EXPECT_THAT(expect_status(1, run + " --set qps.a.mtu=256"),
              ContainsRegex("sender.yaml:[0-9]+: no datagram for port 5001"));
  edit({"sender.yaml", "remote_qpn_i: remote_qpn", "remote_qpn_i: 0xbad"});
  EXPECT_THAT(expect_status(1, run), HasSubstr("0xbad"));
}

TEST_F(Peer, BadMappingsAreExplained) {
  for (const auto& [text, explanation] : std::vector<std::pair<std::string, std::string>>{
           {"conect: []", "'connect'"},
           {"[start]", "expected a map"},
           {"start: [poke: 1]", "action 'poke'"},
           {"start: [write: {0: qpn}]", "'qpn' is not known here, only mac, ip"},
           {"start: [write: {0: mac +}]", "expected a number or a name at the end"},
           {"start: [write: {(0: 1}]", "expected ')'"},
           {"start: [wait: 0x10000000000000000]", "up to 64 bits"},
           {"start: [wait: " + std::string(2000, '(') + "]", "at most 1000 characters"},
           {"start: [udp: {port: 1, data: []}]", "here there is none"},
           {"connect: [udp: {port: 1}]", "both keys"},
           {"connect: [udp: {port: 1, data: [be12: 0]}]", "type 'be12'"},
           {"features: [write]", "at least one of roce_v1, ipv4 and ipv6"},
           {"connections: 0", "1"}}) {
    write("map.yaml", "# A comment.\n" + text);
    EXPECT_THAT(expect_status(2, "write.yaml --rtl peer,map=map.yaml"),
                AllOf(HasSubstr("map.yaml:2"), HasSubstr(explanation)))
        << text;
  }
  write("map.yaml", "start: [set: {no_such_pin_i: 1}]");
  for (const auto& [options, explanation] : std::vector<std::pair<std::string, std::string>>{
           {"peer,map=map.yaml", "no_such_pin_i"},
           {"peer,map=absent.yaml", "absent.yaml"},
           {"peer=my/doorbell.sv", "write my/doorbell.yaml, or give map=FILE"},
           {"peer,ip=10.0.0", "give an IPv4 address"},
           {"peer,ip=10.0.0.1", "another host has the address"},
           {"port=roce_responder", "write --rtl peer"}}) {
    EXPECT_THAT(expect_status(2, "write.yaml --rtl " + options), HasSubstr(explanation));
  }
}

}  // namespace
}  // namespace hcasim::runner
