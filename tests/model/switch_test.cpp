#include <gmock/gmock.h>

#include "model/fabric/fabric.hpp"
#include "model/wire/link_frames.hpp"
#include "tests/model/tap.hpp"

namespace hcasim {
namespace {

constexpr uint32_t kSwitchTestPayload = 1024;

/// Sends at the rate of its cable, obeys pause frames, and takes all that comes.
class Station final : public sc_core::sc_module, LinkEnd {
 public:
  Station(const sc_core::sc_module_name& name, KernelClock& clock, const Cable& cable)
      : sc_module(name),
        socket("port", clock, *this),
        scheduler_(clock.scheduler()),
        cable_(cable),
        timer_(scheduler_, Callback<>::to<&Station::transmit>(this)) {}

  void send(uint64_t address, int packets) {
    route_.destination = address;
    left_ = packets;
    timer_.set(0);
  }

  LinkSocket socket;
  int received = 0;
  int marked = 0;

 private:
  bool offer(PacketPtr& packet, Arrival /*arrival*/) override {
    const PacketPtr taken = std::move(packet);
    if (is_link_frame(*taken)) {
      read_pause_frame(taken->payload).quanta[0] != 0 ? timer_.cancel() : timer_.set(free_at_);
    } else {
      ++received;
      marked += taken->route.ecn() == Ecn::congested;
    }
    return true;
  }
  void resume() override {}

  void transmit() {
    if (left_ == 0) return;
    --left_;
    PacketPtr packet = make_packet(route_, kSwitchTestPayload);
    free_at_ = scheduler_.now() + cable_.rate.time_for(packet->wire_bytes());
    socket.offer(packet, {scheduler_.now() + cable_.latency, free_at_ + cable_.latency});
    timer_.set(free_at_);
  }

  Scheduler& scheduler_;
  Cable cable_;
  Route route_{
      .link = LinkType::ethernet, .network = Network::ipv4, .traffic_class = raw(Ecn::capable)};
  int left_ = 0;
  Time free_at_ = 0;
  Timer timer_;
};

/// A host's address is its number.
class Switches : public testing::Test {
 protected:
  Station& add_station() {
    const std::string name = "station" + std::to_string(stations.size());
    return stations.emplace_back(name.c_str(), clock,
                                 profile.host_cable(LinkType::ethernet, stations.size()));
  }
  void build(Topology topology, size_t hosts) {
    fabric.emplace("fabric", clock, events, profile, LinkType::ethernet, topology, hosts);
    for (size_t host = 0; host < hosts; ++host) {
      add_station().socket.bind(fabric->port(host));
      fabric->add_route(host, host);
    }
    clock.let_scheduler_drive(kSecond);
  }
  void run() { ASSERT_EQ(clock.scheduler().run(kSecond), Scheduler::Outcome::idle); }

  LinkProfile profile{.ethernet_gbps = 100, .cable_latency_ns = 100, .priorities = true};
  KernelClock clock{"clock"};
  EventStream events;
  std::vector<std::string> reasons;
  Tap tap{events, kEventKinds<ReasonEvent>, [this](const Event& event) {
            reasons.push_back(describe(std::get<ReasonEvent>(event.data).reason, "", ""));
          }};
  std::deque<Station> stations;
  std::optional<Fabric> fabric;
};

// Choudhury and Hahne: each of n busy inputs settles at alpha / (1 + n alpha) of the buffer.
TEST_F(Switches, ShareTheirBufferByTheDynamicThreshold) {
  profile.shared_buffer_bytes = 2'000'000;
  profile.shared_buffer_alpha = 0.5;
  build(Topology::one_switch, 5);
  for (size_t host = 1; host < 5; ++host) stations[host].send(0, 1000);
  run();
  EXPECT_NEAR(fabric->counts()[0].max_queue_bytes, 4 * 2e6 * 0.5 / (1 + 4 * 0.5), 20'000);
  EXPECT_EQ(stations[0].received, 4000);
}

// The queue grows evenly to Kmax and empties again, so on average it marks at half of Pmax.
TEST_F(Switches, MarkInProportionBetweenTheThresholds) {
  profile.ecn = true;
  profile.shared_buffer_bytes = 1 << 30;
  profile.ecn_min_bytes = 0;
  profile.ecn_max_bytes = 5000 * (kSwitchTestPayload + 82);
  profile.ecn_probability = 0.4;
  build(Topology::one_switch, 3);
  for (size_t host = 1; host < 3; ++host) stations[host].send(0, 5000);
  run();
  EXPECT_NEAR(stations[0].marked, 2000, 120);
  EXPECT_EQ(fabric->counts()[0].ecn_marked, stations[0].marked);
}

TEST_F(Switches, HoldAFloodedPacketUntilItsLastCopyHasLeft) {
  profile.cables = {{.host = 2, .gbps = 10}};
  build(Topology::one_switch, 4);
  stations[0].send(0xffffffffffff, 1000);
  run();
  for (size_t host = 1; host < 4; ++host) EXPECT_EQ(stations[host].received, 1000);
  EXPECT_LT(fabric->counts()[2].max_queue_bytes, 2 * profile.switch_buffer_bytes);
}

TEST_F(Switches, RefuseAnUplinkThatARoutingHasMadeUp) {
  struct Astray final : Routing {
    uint32_t uplink_for(const Place& at, const Packet& /*packet*/, uint32_t /*host*/) override {
      return at.uplinks();
    }
  };
  routings().add("astray", [] { return std::make_unique<Astray>(); });
  profile.routing = "astray";
  build(Topology::leaf_spine, 4);
  stations[0].send(3, 1);
  EXPECT_THAT([&] { clock.scheduler().run(kSecond); },
              testing::ThrowsMessage<std::out_of_range>(
                  "routing 'astray' chose uplink 2 of leaf0, which has 2"));
}

/// Each switch of a ring has one host, and sends all else to the next.
TEST_F(Switches, NameThePortsOfADeadlockAndGoIdle) {
  struct Clockwise final : Routing {
    uint32_t uplink_for(const Place& /*at*/, const Packet& /*packet*/, uint32_t /*host*/) override {
      return 0;
    }
  };
  routings().add("clockwise", [] { return std::make_unique<Clockwise>(); });
  profile.routing = "clockwise";
  FabricRules rules(clock, events, profile, LinkType::ethernet);
  const Cable cable = profile.cable(LinkType::ethernet);
  constexpr uint16_t kRing = 4;
  std::deque<Switch> ring;
  std::vector<LinkSocket*> onwards;
  for (uint16_t index = 0; index < kRing; ++index) {
    Switch& added = ring.emplace_back(("ring" + std::to_string(index)).c_str(), rules,
                                      Switch::Position{.index = index});
    add_station().socket.bind(added.add_downlink({index, 1}, false, cable));
    onwards.push_back(&added.add_uplink(false, cable));
    rules.host_of[index] = index;
  }
  for (uint16_t index = 0; index < kRing; ++index)
    onwards[index]->bind(ring[(index + 1) % kRing].add_uplink(false, cable));
  clock.let_scheduler_drive(kSecond);
  for (uint16_t index = 0; index < kRing; ++index)
    stations[index].send((index + 3) % kRing, 10'000);
  run();
  EXPECT_THAT(reasons, testing::ElementsAre("deadlock in priority 0: leaf0:2 waits for itself, by "
                                            "way of leaf1:2, leaf2:2 and leaf3:2"));
}

}  // namespace
}  // namespace hcasim
