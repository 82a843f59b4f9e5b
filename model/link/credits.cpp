// InfiniBand's link-level flow control, by section 7.9 of the specification.

#include "model/link/flow_control.hpp"
#include "model/wire/link_frames.hpp"

namespace hcasim {
namespace {

/// Half of what the counters can hold.
constexpr uint32_t kMostBlocks = 2048;
/// Of a packet with the largest payload and the most headers.
constexpr uint32_t kPacketBlocks = 68;
/// The longest time between two flow control packets, in symbols.
constexpr uint32_t kLongestSilence = 65536;

constexpr uint32_t blocks_in(uint32_t bytes) { return divide_up(bytes, CreditPacket::kBlockBytes); }

constexpr uint32_t capacity_of(uint64_t bytes) {
  return std::clamp<uint64_t>(bytes / CreditPacket::kBlockBytes, kPacketBlocks, kMostBlocks);
}

/// 0 if `to` lies behind `from`.
constexpr uint32_t blocks_between(uint32_t from, uint32_t to) {
  const uint32_t blocks = (to - from) & CreditPacket::kMask;
  return blocks <= kMostBlocks ? blocks : 0;
}

/// Hardware sends its counts all the time. Here they are sent when they can make a difference.
class Credits final : public FlowControl {
 public:
  explicit Credits(const Wiring& wiring)
      : FlowControl(wiring), reminder_(wiring.scheduler, Callback<>::to<&Credits::remind>(this)) {
    // As if the ends had told each other while the link came up.
    const uint32_t first = capacity_of(wiring.profile.switch_buffer_bytes);
    ledgers_.fill({.may_send_until = first, .capacity = first, .granted_until = first});
  }

  bool admit(Lane lane, uint32_t bytes, uint64_t limit) override {
    Ledger& ledger = ledgers_[lane];
    ledger.received += blocks_in(bytes);
    ledger.held += blocks_in(bytes);
    ledger.capacity = capacity_of(limit);
    consider_grant(lane);
    return true;
  }

  void release(Lane lane, uint32_t bytes, uint64_t limit) override {
    ledgers_[lane].held -= blocks_in(bytes);
    ledgers_[lane].capacity = capacity_of(limit);
    consider_grant(lane);
  }

  void spend(Lane lane, uint32_t bytes) override {
    ledgers_[lane].sent += blocks_in(bytes);
    check_credit(lane);
  }

 private:
  struct Ledger {
    uint32_t sent = 0;
    uint32_t may_send_until = 0;

    uint32_t received = 0;
    uint32_t held = 0;
    uint32_t capacity = 0;
    uint32_t granted_until = 0;

    uint32_t free() const { return capacity - std::min(held, capacity); }
    uint32_t unused() const { return blocks_between(received, granted_until); }
  };

  void consider_grant(Lane lane) {
    const Ledger& ledger = ledgers_[lane];
    const bool is_stopped = ledger.unused() < kPacketBlocks;
    const uint32_t worthwhile = is_stopped ? kPacketBlocks : ledger.unused() + ledger.capacity / 8;
    if (ledger.free() >= worthwhile) tell(only(lane));
  }

  void check_credit(Lane lane) {
    const Ledger& ledger = ledgers_[lane];
    const bool is_short = blocks_between(ledger.sent, ledger.may_send_until) < kPacketBlocks;
    if (is_short && !contains(stopped(), lane) && !reminder_.pending())
      reminder_.set(now() + wiring_.cable.rate.time_for(kLongestSilence));
    set_stopped(lane, is_short);
    if (stopped() == 0) reminder_.cancel();
  }

  /// The credit of packets that were lost comes back once the far end hears how much was sent.
  void remind() { tell(stopped()); }

  PacketPtr make_frame(LaneSet& news) override {
    const Lane lane = lowest(news);
    news &= ~only(lane);
    Ledger& ledger = ledgers_[lane];
    ledger.granted_until = ledger.received + std::max(ledger.free(), ledger.unused());
    return make_link_frame(CreditPacket{lane, static_cast<uint16_t>(ledger.sent),
                                        static_cast<uint16_t>(ledger.granted_until)});
  }

  void obey(const Packet& frame) override {
    const CreditPacket credit = read_credit_packet(frame.payload);
    ledgers_[credit.lane].received = credit.sent;
    ledgers_[credit.lane].may_send_until = credit.limit;
    check_credit(credit.lane);
    consider_grant(credit.lane);
  }

  std::array<Ledger, kLaneCount> ledgers_;
  Timer reminder_;
};

}  // namespace

std::unique_ptr<FlowControl> make_credits(const FlowControl::Wiring& wiring) {
  return std::make_unique<Credits>(wiring);
}

}  // namespace hcasim
