// Ethernet's priority flow control.

#include "model/link/flow_control.hpp"
#include "model/link/lossless.hpp"
#include "model/wire/link_frames.hpp"

namespace hcasim {
namespace {

/// All that can still come once a pause is decided on: the round trip through the cable and both
/// ends, and the frames that either end has begun to send or to store.
uint64_t needed_headroom(const FlowControl::Wiring& wiring) {
  constexpr uint32_t kFramesUnderWay = 4;
  constexpr uint32_t kTaggedHeader = 18;
  const Time round_trip =
      2 * (wiring.cable.latency + wiring.profile.switch_latency(LinkType::ethernet));
  const double bytes = wiring.cable.gbps / 8 * static_cast<double>(round_trip) / kNanosecond;
  const uint64_t frame = wiring.profile.ethernet_mtu + kTaggedHeader + kFcsPreambleAndGap;
  return static_cast<uint64_t>(bytes) + kFramesUnderWay * frame;
}

class PauseFrames final : public FlowControl {
 public:
  explicit PauseFrames(const Wiring& wiring)
      : FlowControl(wiring),
        lossless_(lossless_lanes(wiring.profile)),
        headroom_(wiring.profile.headroom_bytes.value_or(needed_headroom(wiring))),
        renewal_(wiring.scheduler, Callback<>::to<&PauseFrames::renew>(this)),
        expiry_(wiring.scheduler, Callback<>::to<&PauseFrames::expire>(this)) {}

  bool admit(Lane lane, uint32_t bytes, uint64_t limit) override {
    Buffer& buffer = buffers_[lane];
    const bool pausing = contains(pausing_, lane);
    if (pausing && !renewal_.pending()) pause(lane);
    if (pausing ? buffer.held + bytes > buffer.top
                : buffer.held >= limit && !contains(lossless_, lane)) {
      return false;
    }
    buffer.held += bytes;
    if (!pausing && buffer.held > limit && contains(lossless_, lane)) {
      buffer.top = buffer.held + headroom_;
      pause(lane);
    }
    return true;
  }

  void release(Lane lane, uint32_t bytes, uint64_t limit) override {
    const uint64_t held = buffers_[lane].held -= bytes;
    if (!contains(pausing_, lane)) return;
    if (held != 0 && held + wiring_.profile.resume_offset_bytes.value_or(limit / 4) > limit) return;
    pausing_ &= ~only(lane);
    if (pausing_ == 0) renewal_.cancel();
    tell(only(lane));
  }

 private:
  struct Buffer {
    uint64_t held = 0;
    /// During a pause: where the headroom ends.
    uint64_t top = 0;
  };

  Time time_of(uint16_t quanta) const {
    return wiring_.cable.rate.time_for(uint64_t{quanta} * PauseFrame::kQuantumBytes);
  }

  void pause(Lane lane) {
    pausing_ |= only(lane);
    renew_until_ = now() + 2 * stall_time();
    // Or the renewal of the other lanes could be put off for ever.
    if (renewal_.pending()) return tell(only(lane));
    renew();
  }

  /// A deadlock must let the simulation go idle. So once it has been reported, a last frame stands
  /// for all further renewals.
  void renew() {
    if (now() < renew_until_) renewal_.set(now() + time_of(PauseFrame::kLongest / 2));
    tell(pausing_);
  }

  PacketPtr make_frame(LaneSet& news) override {
    PauseFrame pause{std::exchange(news, 0)};
    for_each_lane(pause.lanes & pausing_,
                  [&](Lane lane) { pause.quanta[lane] = PauseFrame::kLongest; });
    PacketPtr frame = make_link_frame(pause, wiring_.mac);
    frame->transport.repeats = !renewal_.pending();
    ++counts_.pauses_sent;
    return frame;
  }

  void obey(const Packet& frame) override {
    const PauseFrame pause = read_pause_frame(frame.payload);
    if (pause.lanes != 0) ++counts_.pauses_received;
    for_each_lane(pause.lanes & lossless_, [&](Lane lane) {
      const uint16_t quanta = pause.quanta[lane];
      ends_[lane] = quanta != 0 && frame.transport.repeats ? kNever : now() + time_of(quanta);
      set_stopped(lane, quanta != 0);
    });
    expire();
  }

  void expire() {
    Time next = kNever;
    for_each_lane(stopped(), [&](Lane lane) {
      if (ends_[lane] <= now()) return set_stopped(lane, false);
      next = std::min(next, ends_[lane]);
    });
    next == kNever ? expiry_.cancel() : expiry_.set(next);
  }

  LaneSet lossless_;
  /// Those that the far end is to hold back.
  LaneSet pausing_ = 0;
  uint64_t headroom_;
  std::array<Buffer, kLaneCount> buffers_{};
  Time renew_until_ = 0;
  Timer renewal_;
  /// Of the pauses that this end obeys.
  std::array<Time, kLaneCount> ends_{};
  Timer expiry_;
};

}  // namespace

std::unique_ptr<FlowControl> make_pause_frames(const FlowControl::Wiring& wiring) {
  return std::make_unique<PauseFrames>(wiring);
}

}  // namespace hcasim
