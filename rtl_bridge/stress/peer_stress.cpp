#include <deque>
#include <map>
#include <set>

#include "rtl_bridge/stress/sparse_memory.hpp"
#include "rtl_bridge/stress/stray_packet.hpp"
#include "rtl_bridge/stress/stress.hpp"

namespace hcasim::rtl {
namespace {

/// The block is reset after so many messages, and gets full tables again a few messages later.
constexpr uint64_t kMessagesBetweenResets = 400;
constexpr uint64_t kMessagesAfterReset = 20;
/// Once between resets one connection is spared all faults, so that its counters get far.
constexpr uint32_t kShortCalmMessages = 270;
constexpr uint32_t kLogLongestMessage = 18;

/// Plays the requesters of all connections.
class PeerStress final : LinkEnd {
 public:
  PeerStress(const Placement& placement, const AdapterProfile& profile)
      : mapping_(placement.design.mapping),
        dice_(placement.stimulus.seed),
        station_{random_mac(dice_), static_cast<uint32_t>(dice_.below(uint64_t{1} << 32))},
        slot_(placement, scheduler_, profile,
              {station_,
               *this,
               memory_,
               [](uint32_t /*ip*/) { return std::nullopt; },
               {scheduler_, no_listeners_, 0}}),
        tables_(dice_, mapping_, station_, slot_) {}

  uint64_t run(Jobs& jobs) {
    settle();
    for (; jobs.remain() && !slot_.halted(); jobs.count_one()) {
      const uint64_t place = jobs.done() % kMessagesBetweenResets;
      if (place == kMessagesBetweenResets - kMessagesAfterReset) reset();
      if (place == kMessagesBetweenResets - 1) fill_tables();
      if (place == kMessagesBetweenResets / 2) stay_calm(jobs.done() / kMessagesBetweenResets);
      if (dice_.one_in(60)) meet_broken_byte();
      if (dice_.one_in(10)) change(pick(tables_.regions));
      if (dice_.one_in(50)) change(pick(tables_.connections));
      Row& connection = pick(tables_.connections);
      if (needs_renewal_.contains(connection.index) && !dice_.one_in(4)) renew(connection);
      go_on_with(connection);
      send_message(connection);
      if (!unsent_.empty() && dice_.flip())
        go_on_with(
            tables_.connections.at(std::next(unsent_.begin(), dice_.below(unsent_.size()))->first));
      if (dice_.one_in(20)) settle();
    }
    settle();
    slot_.finish();
    return slot_.cycles();
  }

 private:
  using Row = RandomPeerTables::Row<Connection>;
  struct Request {
    Transport header;
    uint32_t size = 0;
    uint32_t psns = 1;
  };

  template <class Entry>
  Entry& pick(std::vector<Entry>& rows) {
    return rows.at(dice_.below(rows.size()));
  }

  void change(RandomPeerTables::Row<Region>& region) {
    dice_.one_in(16) ? tables_.remove(region) : tables_.renew(region);
    memory_.add(region);
  }
  void change(Row& connection) {
    tables_.remove(connection);
    needs_renewal_.insert(connection.index);
  }
  void renew(Row& connection) {
    tables_.renew(connection);
    unsent_.erase(connection.index);
    needs_renewal_.erase(connection.index);
  }

  void reset() {
    settle();
    slot_.start_again();
    tables_.forget_all();
    for (const Row& connection : tables_.connections) needs_renewal_.insert(connection.index);
  }
  void fill_tables() {
    tables_.renew_all();
    settle();
    needs_renewal_.clear();
    unsent_.clear();
  }

  /// The RETH of a message: mostly inside a region, and often at one of its ends.
  Transport random_target(uint32_t mtu) {
    const Region& region = pick(tables_.regions);
    // With no bytes to move, key and address do not matter.
    if (dice_.one_in(30)) {
      Transport nowhere;
      dice_.draw(nowhere.remote_key);
      dice_.draw(nowhere.remote_address);
      return nowhere;
    }
    const std::array<uint64_t, 4> sizes{dice_.below(20), dice_.below(mtu), dice_.below(3 * mtu),
                                        dice_.between(1, 3) * mtu + dice_.below(3) - 1};
    const uint64_t size = std::min(sizes.at(dice_.below(sizes.size())), region.length);
    const uint64_t room = region.length - size;
    const std::array<uint64_t, 3> offsets{0, room, dice_.below(room + 1)};
    Transport target{.remote_key = region.key,
                     .dma_length = static_cast<uint32_t>(size),
                     .remote_address = region.address + offsets.at(dice_.below(offsets.size()))};
    if (dice_.one_in(30)) target.remote_key ^= 1U << dice_.below(32);
    if (dice_.one_in(60)) target.remote_address ^= uint64_t{1} << dice_.below(64);
    if (dice_.one_in(20)) target.remote_address += dice_.below(3) - 1;
    return target;
  }

  static uint32_t mtu_of(const Row& connection) { return 1U << connection.context.log_mtu; }

  bool chooses_read(uint32_t one_in) {
    return mapping_.has(PeerFeature::read) &&
           (!mapping_.has(PeerFeature::write) || dice_.one_in(one_in));
  }

  /// The packets of a message of `header.dma_length` bytes.
  static std::deque<Request> packets_of(Transport header, uint32_t mtu, bool reads) {
    using enum PacketType;
    const uint32_t count = std::max<uint32_t>(divide_up(header.dma_length, mtu), 1);
    header.type = read_request;
    if (reads) return {{header, 0, count}};
    std::deque<Request> packets;
    for (uint32_t packet = 0; packet < count; ++packet) {
      const bool last = packet + 1 == count;
      header.type = packet == 0 ? last ? write_only : write_first
                    : last      ? write_last
                                : write_middle;
      packets.push_back({header, last ? header.dma_length - packet * mtu : mtu});
    }
    return packets;
  }

  void send_message(Row& connection) {
    const uint32_t mtu = mtu_of(connection);
    const bool reads = chooses_read(3);
    std::deque<Request> packets = packets_of(random_target(mtu), mtu, reads);
    Request& first = packets.front();
    if (reads) {
      if (dice_.one_in(8)) repeat_read(connection, first.header, first.psns);
      send_request(connection, first);
      if (dice_.one_in(3)) repeat_read(connection, first.header, first.psns);
      return;
    }
    // The message then ends too early.
    if (dice_.one_in(30)) first.header.dma_length ^= 1U << dice_.below(32);
    // Or it goes on when its bytes are used up.
    if (packets.size() > 1 && dice_.one_in(30))
      first.header.dma_length = (packets.size() - 1) * mtu;
    const uint32_t key = first.header.remote_key;
    // Other connections then come between its packets, and its key may be revoked.
    const size_t left = dice_.flip() ? dice_.below(packets.size()) : 0;
    for (; packets.size() > left; packets.pop_front()) send_request(connection, packets.front());
    if (packets.empty()) return;
    unsent_[connection.index] = std::move(packets);
    const auto region = std::ranges::find(tables_.regions, key, &Region::key);
    if (region != tables_.regions.end() && dice_.one_in(8)) change(*region);
  }

  /// Sends the rest of its message.
  void go_on_with(Row& connection) {
    if (const auto rest = unsent_.extract(connection.index)) {
      for (const Request& request : rest.mapped()) send_request(connection, request);
    }
  }

  /// A new connection, and the RETH of `size` bytes that it may write and read.
  std::pair<Row&, Transport> sound_pair(uint32_t size) {
    Row& connection = pick(tables_.connections);
    RandomPeerTables::Row<Region>& region = pick(tables_.regions);
    settle();
    tables_.renew_as_pair(connection, region, size);
    settle();
    unsent_.erase(connection.index);
    needs_renewal_.erase(connection.index);
    return {connection,
            {.remote_key = region.key, .dma_length = size, .remote_address = region.address}};
  }

  void send_intact(Row& connection, const Transport& target, bool reads) {
    Psn& next = connection.context.receive_psn;
    for (auto [header, size, psns] : packets_of(target, mtu_of(connection), reads)) {
      header.psn = std::exchange(next, next + psns);
      header.ack_request = dice_.flip();
      send(make_request(connection, header, size));
    }
  }

  /// A long write and read, each round half as long, and then many short messages.
  void stay_calm(uint64_t round) {
    const uint32_t least = 1U << (kLogLongestMessage - round % 8);
    auto [connection, target] = sound_pair(least + dice_.below(kMaxMtu));
    if (mapping_.has(PeerFeature::write)) send_intact(connection, target, false);
    if (mapping_.has(PeerFeature::read)) send_intact(connection, target, true);
    for (uint32_t count = 0; count < kShortCalmMessages; ++count) {
      target.dma_length = dice_.below(8);
      send_intact(connection, target, chooses_read(4));
    }
  }

  /// One beat fails, anywhere in a packet.
  void meet_broken_byte() {
    auto [connection, target] = sound_pair(kMaxMtu);
    target.dma_length = mtu_of(connection);
    memory_.break_byte(target.remote_address + dice_.below(target.dma_length));
    send_intact(connection, target, chooses_read(2));
    settle();
  }

  /// The next request of a connection, perhaps spoilt, among others that are out of place.
  void send_request(Row& connection, const Request& planned) {
    auto [header, size, psns] = planned;
    Psn& next = connection.context.receive_psn;
    header.psn = next;
    header.ack_request = dice_.flip();
    header.pkey = dice_.flip() ? kDefaultPkey : kDefaultPkey >> 1;
    PacketPtr request = make_request(connection, header, size);
    if (dice_.one_in(3)) send(stray_copy(dice_, *request));
    // The packets before these are lost.
    while (dice_.one_in(6)) send(moved(*request, 1 + distance() % (kMask24 / 2)));
    if (dice_.one_in(30)) request = spoilt(connection, header, size);
    send(clone(*request));
    if (header.type != PacketType::read_request && request->transport.type == header.type &&
        dice_.one_in(6))
      send(moved(*request, -distance()));
    next = next + psns;
  }

  /// With the last PSN that was asked for before, or the first that was not.
  void repeat_read(const Row& connection, Transport header, uint32_t packets) {
    const Psn next = connection.context.receive_psn;
    header.psn = next - packets - (dice_.flip() ? 0 : distance());
    if (dice_.flip()) {
      header.dma_length = std::max(header.dma_length, 1U << dice_.between(13, 30));
      header.psn = next + 1 - divide_up(header.dma_length, 1U << connection.context.log_mtu);
    }
    send(make_request(connection, header, 0));
  }

  PacketPtr spoilt(const Row& connection, Transport header, uint32_t size) {
    using enum PacketType;
    constexpr std::array kTypes{write_first, write_middle, write_last,  write_only,
                                send_middle, send_last,    compare_swap};
    if (dice_.flip()) {
      header.type = kTypes.at(dice_.below(kTypes.size()));
      header.ack_request = false;
    } else {
      size = std::min(dice_.flip() ? size + 1 : size ^ 1U << dice_.below(12), kMaxMtu);
      if (header.type == write_only) header.dma_length = size;
    }
    return make_request(connection, header, size);
  }

  /// Between two PSNs: less than half their range.
  uint32_t distance() {
    uint32_t far = 0;
    dice_.draw(far, 23);
    return dice_.flip() ? dice_.below(3) : far;
  }

  static PacketPtr moved(const Packet& request, uint32_t by) {
    PacketPtr copy = clone(request);
    copy->transport.psn = request.transport.psn + by;
    return copy;
  }

  PacketPtr make_request(const Row& connection, const Transport& header, uint32_t size) {
    Route route = reversed(connection.route);
    dice_.draw(route.traffic_class);
    dice_.draw(route.hop_limit);
    dice_.draw(route.udp_source_port);
    dice_.draw(route.ipv4_id);
    dice_.draw(route.flow_label, 20);
    if (mapping_.has(PeerFeature::vlan) && dice_.one_in(4))
      route.vlan_tag = route.vlan_tag.value_or(0) | dice_.below(8) << kVlanPriorityShift;
    PacketPtr packet = make_packet(route, size);
    packet->transport = header;
    packet->transport.destination = connection.qpn;
    dice_.fill(packet->payload);
    return packet;
  }

  /// Returns once the frame has begun to go in, so that no change of the tables overtakes it.
  void send(PacketPtr packet) {
    slot_.offer(packet, {});
    while (slot_.has_waiting_frames() && !slot_.halted()) scheduler_.run(scheduler_.next());
  }

  /// Lets the block fall idle.
  void settle() {
    while (scheduler_.run() != Scheduler::Outcome::idle) continue;
    memory_.clear();
    for (const Region& region : tables_.regions) memory_.add(region);
  }

  /// After any NAK but for a gap the connection has failed.
  bool offer(PacketPtr& packet, Arrival /*arrival*/) override {
    const AckSyndrome ack = packet->transport.ack;
    if (ack.kind != AckSyndrome::Kind::nak || Nak{ack.value} == Nak::sequence) return true;
    for (const Row& connection : tables_.connections) {
      if (connection.route.destination == packet->route.destination)
        needs_renewal_.insert(connection.index);
    }
    return true;
  }
  void resume() override {}

  const Mapping& mapping_;
  Dice dice_;
  Station station_;
  Scheduler scheduler_;
  const EventStream no_listeners_;
  SparseMemory memory_;
  PeerSlot slot_;
  RandomPeerTables tables_;
  std::set<uint32_t> needs_renewal_;
  /// By connection, the rest of a write that has begun.
  std::map<uint32_t, std::deque<Request>> unsent_;
};

}  // namespace

uint64_t stress_peer(const Placement& placement, const AdapterProfile& profile, Jobs jobs) {
  return PeerStress(placement, profile).run(jobs);
}

}  // namespace hcasim::rtl
