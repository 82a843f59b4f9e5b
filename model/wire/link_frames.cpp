#include "model/wire/link_frames.hpp"

#include <algorithm>

#include "model/wire/checksums.hpp"

namespace hcasim {
namespace {

constexpr size_t kPauseFrameSize = 60;
constexpr Field kPauseEthertype = be16(12);
constexpr Field kPauseOpcode = be16(14);
/// In a global pause, its time.
constexpr Field kPausedLanes = be16(16);
constexpr Field quanta_of(Lane lane) { return be16(18 + 2 * lane); }
constexpr uint16_t kMacControl = 0x8808;
constexpr uint16_t kGlobalPause = 0x0001;
constexpr uint16_t kPriorityPause = 0x0101;

constexpr size_t kCreditFieldsSize = 4;
constexpr size_t kLinkCrcSize = 2;
constexpr Field kBlocksSent = bits(be16(0), 0, 12);
constexpr Field kCreditLane = bits(be16(2), 12, 4);
constexpr Field kCreditLimit = bits(be16(2), 0, 12);

PacketPtr blank_frame(const Route& route, size_t size) {
  PacketPtr frame = make_packet(route, size);
  frame->transport.service = Service::raw;
  std::ranges::fill(frame->payload, 0);
  return frame;
}

}  // namespace

PacketPtr make_link_frame(const PauseFrame& pause, Mac source) {
  PacketPtr frame = blank_frame(
      {.link = LinkType::ethernet, .source = raw(source), .destination = PauseFrame::kDestination},
      kPauseFrameSize);
  const Bytes bytes = frame->payload;
  be48(0).set(bytes, PauseFrame::kDestination);
  be48(6).set(bytes, source);
  kPauseEthertype.set(bytes, kMacControl);
  kPauseOpcode.set(bytes, kPriorityPause);
  kPausedLanes.set(bytes, pause.lanes);
  for_each_lane(pause.lanes, [&](Lane lane) { quanta_of(lane).set(bytes, pause.quanta[lane]); });
  return frame;
}

PacketPtr make_link_frame(const CreditPacket& credit) {
  PacketPtr frame = blank_frame({}, kCreditFieldsSize + kLinkCrcSize);
  const Bytes bytes = frame->payload;
  kBlocksSent.set(bytes, credit.sent);
  kCreditLane.set(bytes, credit.lane);
  kCreditLimit.set(bytes, credit.limit);
  // The LPCRC has the VCRC's polynomial.
  set_little_endian(bytes.last(kLinkCrcSize), vcrc(bytes.first(kCreditFieldsSize)));
  return frame;
}

PauseFrame read_pause_frame(ConstBytes frame) {
  PauseFrame pause;
  if (frame.size() < kPauseFrameSize || kPauseEthertype.get(frame) != kMacControl) return pause;
  if (kPauseOpcode.get(frame) == kGlobalPause) {
    pause.lanes = kAllLanes;
    pause.quanta.fill(kPausedLanes.get<uint16_t>(frame));
  } else if (kPauseOpcode.get(frame) == kPriorityPause) {
    pause.lanes = kPausedLanes.get<LaneSet>(frame);
    for_each_lane(pause.lanes,
                  [&](Lane lane) { pause.quanta[lane] = quanta_of(lane).get<uint16_t>(frame); });
  }
  return pause;
}

CreditPacket read_credit_packet(ConstBytes frame) {
  return {static_cast<Lane>(kCreditLane.get(frame) % kLaneCount), kBlocksSent.get<uint16_t>(frame),
          kCreditLimit.get<uint16_t>(frame)};
}

}  // namespace hcasim
