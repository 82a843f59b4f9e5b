// Any bytes as InfiniBand, RoCE and plain Ethernet frames, which come in to a live connection.

#include "model/wire/frame.hpp"

#include "model/ethernet/frame_headers.hpp"
#include "model/ethernet/outgoing_frame.hpp"
#include "tests/fuzz/support/adapter/traffic.hpp"
#include "tests/fuzz/support/require.hpp"
#include "tests/model/tap.hpp"

namespace hcasim::fuzz {
namespace {

/// A step of any other kind is the connection's.
enum class Arrive : uint8_t {
  /// Whatever its ICRC, which a fuzzer could not get right.
  intact = raw(Connection::Action::count),
  /// A plain frame has the checksums that it has.
  as_it_is,
};

PacketPtr read_rdma_packet(LinkType link, ConstBytes frame) {
  PacketPtr packet = decode_frame(link, frame);
  if (!packet) return nullptr;
  Input first;
  encode_frame(*packet, first);
  const PacketPtr again = decode_frame(link, first);
  require(again && again->corrupt == packet->corrupt, "what was read can be written and read");
  Input second;
  encode_frame(*again, second);
  require(first == second, "writing and reading lose nothing");
  return packet;
}

PacketPtr read_plain_frame(ConstBytes frame, bool fill_checksums) {
  PacketPtr packet = ethernet::packet_of_frame(frame);
  if (!packet || !fill_checksums) return packet;
  ethernet::FrameHeaders headers(packet->payload);
  headers.fill_l3_checksum();
  headers.fill_l4_checksum();
  const FrameStatus status = headers.status();
  require(status.l3_ok == (status.l3 != FrameStatus::L3::none) &&
              status.l4_ok == (status.l4 != FrameStatus::L4::none),
          "a checksum that was filled in is right");
  return packet;
}

void arrive(Bench& bench, ConstBytes frame, bool intact) {
  const LinkType link = bench.setup.link;
  PacketPtr packet = read_rdma_packet(link, frame);
  if (!packet && link == LinkType::ethernet) packet = read_plain_frame(frame, intact);
  if (!packet) return;
  packet->corrupt &= !intact;
  bench.arrive(std::move(packet));
}

/// The same work, with a cable that loses everything and steps that bring what it brought.
Input with_frames_as_steps(ConstBytes traffic) {
  Script script(setup_of(traffic));
  script.add(Connection::Action::lose, ~0U);
  Bench bench(setup_of(traffic));
  Connection connection(bench);
  const Tap tap(bench.events, kEventKinds<PacketEvent>, [&](const Event& event) {
    const auto& seen = std::get<PacketEvent>(event.data);
    if (seen.outbound || seen.packet->looped_back) return;
    Input frame;
    encode_frame(*seen.packet, frame);
    script.add(Arrive::intact, 0, frame).add(Connection::Action::wait, 5);
  });
  for (const Step& step : steps_of(traffic)) {
    if (step.kind != raw(Connection::Action::lose)) script.add(step);
    connection.take(step);
  }
  connection.finish();
  return script.input();
}

}  // namespace

std::vector<Input> seeds() {
  std::vector<Input> inputs;
  for (Setup setup : sample_setups(2)) {
    setup.large_mtu = false;
    for (const Script& script : sample_traffic(setup))
      inputs.push_back(with_frames_as_steps(script.input()));
  }
  return inputs;
}

void run(ConstBytes input) {
  Bench bench(setup_of(input));
  Connection connection(bench);
  for (const Step& step : steps_of(input)) {
    if (step.kind < raw(Arrive::intact)) {
      connection.take(step);
    } else {
      arrive(bench, step.bytes, step.kind != raw(Arrive::as_it_is));
    }
  }
  connection.finish();
}

}  // namespace hcasim::fuzz
