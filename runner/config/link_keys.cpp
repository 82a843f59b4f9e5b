#include <fmt/core.h>

#include <set>

#include "model/congestion/congestion_control.hpp"
#include "model/fabric/routing/routing.hpp"
#include "model/wire/lanes.hpp"
#include "runner/config/profiles.hpp"

namespace hcasim::runner {
namespace {

using namespace type;

Type latency() { return real(0, 1e9); }
Type gbps() { return real(0.1, 1e5); }
Type priority() { return integer(0, kLaneCount - 1); }
Type mbps(uint32_t least) { return integer(least, 100'000'000); }

// clang-format off
const Choices kMtus{"MTU", "", {{"256", 256}, {"512", 512}, {"1024", 1024}, {"2048", 2048}, {"4096", 4096}}};
const Choices kTrust{"field", "", {{"both", Trust::both}, {"pcp", Trust::pcp}, {"dscp", Trust::dscp}}};

const Table& cable_keys() {
  using S = CableProfile;
  static const Table table = Keys<S>("cable", "Between one host and its switch.")
    .required("host", &S::host, integer(0, 0xffff), "The host's place among the hosts, from 0")
    .key("gbps", &S::gbps, gbps(), "The data rate of both its ports")
    .key("latency_ns", &S::latency_ns, latency(), "Takes the place of `cable_latency_ns`. A metre adds about 5");
  return table;
}

}  // namespace

const Table& link_keys() {
  using S = LinkProfile;
  static const Table table = Keys<S>("link", "The port, its cable and the switch.")
    .key("infiniband_gbps", &S::infiniband_gbps, gbps(), "Data rate on InfiniBand, after line encoding")
    .key("ethernet_gbps", &S::ethernet_gbps, gbps(), "Data rate on Ethernet")
    .key("infiniband_mtu", &S::infiniband_mtu, choice(kMtus), "The active MTU on InfiniBand. A port drops a packet with more payload")
    .key("ethernet_mtu", &S::ethernet_mtu, integer(kRoceHeaderRoom + 256, 9900), "The interface's MTU, as in `ip link`. A port drops a larger frame. The active MTU is the largest that leaves 96 bytes for headers: 1024 at 1500")
    .key("infiniband_overhead", &S::infiniband_overhead, real(0, 0.5), "The share of that rate which flow control and clock compensation take")
    .key("cable_latency_ns", &S::cable_latency_ns, latency(), "From port to port, with both physical layers")
    .key("ethernet_latency_ns", &S::ethernet_latency_ns, latency(), "More for each cable on Ethernet, for its MACs and error correction")
    .key("switch_latency_ns", &S::switch_latency_ns, latency(), "Through an InfiniBand switch")
    .key("ethernet_switch_latency_ns", &S::ethernet_switch_latency_ns, latency(), "Through an Ethernet switch")
    .key("switch_buffer_bytes", &S::switch_buffer_bytes, size(4096, 1 << 30), "For each input of a switch, and each of its lanes")
    .key("switch_ports", &S::switch_ports, integer(4, 128), "A fat tree's switches have at least this many, and more if its hosts need them")
    .key("pfc", &S::pfc, flag(), "On Ethernet a full buffer pauses the sender; otherwise it drops packets")
    .key("oversubscription", &S::oversubscription, integer(1, 64), "Hosts of a leaf switch for each of its uplinks")
    .key("uplink_gbps", &S::uplink_gbps, gbps(), "Data rate between switches; by default the adapter's")
    .key("uplink_latency_ns", &S::uplink_latency_ns, latency(), "Takes the place of `cable_latency_ns` between switches")
    .key("cables", &S::cables, record(cable_keys), "The hosts' cables that differ from the others")
    .key("routing", &S::routing, text(), "How a switch chooses an uplink: `ecmp`, which is the default, `destination`, or a name from a `--plugin`")
    .key("store_and_forward", &S::store_and_forward, flag(), "A switch waits for the whole packet, instead of cutting through")
    .key("priorities", &S::priorities, flag(), "Links have eight priorities or virtual lanes, and pause frames and credits take time. `ecn` and the keys from `trust` to `resume_offset_bytes` imply it")
    .key("trust", &S::trust, choice(kTrust), "What gives a frame's priority. The default, `both`, takes the VLAN tag if there is one, and otherwise the DSCP")
    .key("strict_priorities", &S::strict_priorities, priority(), "These go before all others, the highest first")
    .key("weights", &S::weights, integer(1, 255), "Eight numbers, by which the other priorities share a link; by default equal")
    .key("lossy_priorities", &S::lossy_priorities, priority(), "On Ethernet, these have no PFC")
    .key("shared_buffer_bytes", &S::shared_buffer_bytes, size(0, 1 << 30), "The inputs of an Ethernet switch share this much, in place of `switch_buffer_bytes` each. By default 16 MiB with `ecn`, and otherwise 0")
    .key("headroom_bytes", &S::headroom_bytes, size(0, 1 << 30), "What a port still takes of a priority that it has paused; by default enough for its cable")
    .key("resume_offset_bytes", &S::resume_offset_bytes, size(0, 1 << 30), "A pause ends this far below the threshold at which it starts; by default a quarter of that")
    .key("shared_buffer_alpha", &S::shared_buffer_alpha, real(0.001, 64), "One priority of an input may hold this much of what is free in the shared buffer, times its rate over the adapter's")
    .key("stall_warning_us", &S::stall_warning_us, real(1, 1e7), "With `priorities`: a pause storm or a deadlock is reported once a port has been stopped for this long and its cable's round trip")
    .key("ecn", &S::ecn, flag(), "Ethernet switches mark packets that meet a queue, and adapters answer marks on RoCE v2 with CNPs")
    .key("ecn_min_bytes", &S::ecn_min_bytes, size(0, 1 << 30), "Kmin: no packet is marked up to this depth of its queue. For a port at another rate than the adapter's, it is scaled by their ratio")
    .key("ecn_max_bytes", &S::ecn_max_bytes, size(0, 1 << 30), "Kmax: every packet is marked above this depth, which is scaled alike")
    .key("ecn_probability", &S::ecn_probability, real(0, 1), "Pmax: the share that is marked at Kmax");
  return table;
}

const Table& congestion_keys() {
  using S = CongestionProfile;
  static const Table table = Keys<S>("congestion", "Congestion control on RoCE v2. The parameters have the names and defaults of `mlxconfig`. Rates are in Mb/s and times in microseconds.")
    .key("control", &S::control, text(), "`dcqcn`, which is the default, `none`, or a name from a `--plugin`")
    .key("rate_to_set_on_first_cnp", &S::rate_to_set_on_first_cnp, mbps(0), "A QP's rate and target rate after its first CNP; 0 is 85% of the line")
    .key("initial_alpha_value", &S::initial_alpha_value, integer(1, 1024), "Its alpha then, in 1024ths")
    .key("dce_tcp_g", &S::dce_tcp_g, integer(0, 1023), "The 1024ths of alpha that an update keeps. The rest is 1 if a CNP has come, and otherwise 0")
    .key("dce_tcp_rtt", &S::dce_tcp_rtt, integer(1, 131071), "The time between updates of alpha")
    .key("rate_reduce_monitor_period", &S::rate_reduce_monitor_period, integer(0, 0xffffffff), "The rate falls at the end of each such time that had a CNP")
    .key("rpg_gd", &S::rpg_gd, integer(1, 15), "It falls by alpha, in 1024ths, over 2 to this power: by half of alpha at 11")
    .key("rpg_min_dec_fac", &S::rpg_min_dec_fac, integer(0, 100), "The percentage that one decrease leaves at least")
    .key("rpg_min_rate", &S::rpg_min_rate, mbps(1), "The least rate")
    .key("rpg_max_rate", &S::rpg_max_rate, mbps(0), "A QP that gets back to this rate is no longer limited; 0 is the line's")
    .key("clamp_tgt_rate", &S::clamp_tgt_rate, flag(), "Every decrease makes the rate before it the target, and not only the first after an increase")
    .key("clamp_tgt_rate_after_time_inc", &S::clamp_tgt_rate_after_time_inc, flag(), "An increase by the timer counts for that, as one by the byte counter does")
    .key("rpg_time_reset", &S::rpg_time_reset, integer(1, 131071), "The time between increases")
    .key("rpg_byte_reset", &S::rpg_byte_reset, integer(0, 32767), "The data between increases, in units of 64 bytes; 0 leaves them to the timer")
    .key("rpg_threshold", &S::rpg_threshold, integer(1, 31), "Increases of fast recovery, before the target rises")
    .key("rpg_ai_rate", &S::rpg_ai_rate, mbps(1), "What additive increase adds to the target")
    .key("rpg_hai_rate", &S::rpg_hai_rate, mbps(1), "What hyper increase adds")
    .key("min_time_between_cnps", &S::min_time_between_cnps, integer(0, 4095), "For each QP that gets marked packets")
    .key("cnp_dscp", &S::cnp_dscp, integer(0, 63), "The DSCP of CNPs")
    .key("cnp_802p_prio", &S::cnp_802p_prio, priority(), "Their priority in a VLAN tag");
  return table;
}
// clang-format on

void check_link(const AdapterProfile& profile, Place place) {
  const auto need_name = [&](std::string_view key, const std::string& name,
                             const std::vector<std::string_view>& known) {
    if (std::ranges::count(known, name) == 0) refuse(place, unknown_name(key, name, known));
  };
  const LinkProfile& link = profile.link;
  need_name("link.routing", link.routing, routings().names());
  std::vector<std::string_view> controls = congestion_controls().names();
  controls.emplace_back("none");
  need_name("congestion.control", profile.congestion.control, controls);

  if (!link.weights.empty() && link.weights.size() != kLaneCount) {
    refuse(place, fmt::format("link.weights: give one for each of the {} priorities, not {}",
                              kLaneCount, link.weights.size()));
  }
  if (link.ecn_min_bytes > link.ecn_max_bytes) {
    refuse(place, fmt::format("link.ecn_min_bytes is {}, above link.ecn_max_bytes, which is {}; "
                              "raise that too",
                              link.ecn_min_bytes, link.ecn_max_bytes));
  }
  std::set<uint32_t> hosts;
  for (const CableProfile& cable : link.cables) {
    if (!hosts.insert(cable.host).second)
      refuse(place, fmt::format("link.cables: host {} has two cables", cable.host));
  }
}

}  // namespace hcasim::runner
