// A QP's part in RoCE v2's congestion management (annex A17.9.3): it answers marks with CNPs, and
// hands the CNPs that it gets to its rate limiter.

#include "model/transport/work_queue.hpp"
#include "model/wire/drops.hpp"

namespace hcasim {
namespace {

/// Back along the way that `marked` came.
Route cnp_route(const Route& marked, const CongestionProfile& profile) {
  constexpr uint8_t kCnpHopLimit = 64;
  Route route = marked.reversed();
  route.traffic_class = profile.cnp_dscp << 2;
  route.set_ecn(Ecn::capable);
  route.hop_limit = kCnpHopLimit;
  if (route.vlan_tag) {
    route.sl = profile.cnp_802p_prio;
    route.vlan_tag = route.sl << kVlanPriorityShift | (*route.vlan_tag & kVlanIdMask);
  }
  return route;
}

}  // namespace

bool WorkQueue::takes_part_with(const Packet& packet) const {
  return units.profile.congestion.enabled() && packet.route.over_ip() && receiving() &&
         context.service != Service::raw && !packet.route.multicast() &&
         (!route_.over_ip() || is_from_peer(packet.route, route_)) &&
         route_.network != Network::grh;
}

void WorkQueue::receive_mark(const Packet& marked) {
  if (!units.profile.link.ecn || !takes_part_with(marked)) return;
  ++port.counts.of(Count::ecn_marked);
  const CongestionProfile& profile = units.profile.congestion;
  const Time now = units.scheduler.now();
  if (now < next_cnp_at_) return;
  next_cnp_at_ = now + profile.min_time_between_cnps * kMicrosecond;

  PacketPtr cnp = hcasim::make_packet(cnp_route(marked.route, profile), 0);
  cnp->sender = number;
  cnp->transport.type = PacketType::cnp;
  const Qpn named = origin_of(marked).qpn;
  cnp->transport.destination = named != Qpn{} ? named : context.remote_qpn;
  cnp->transport.migrated = false;
  ++port.counts.of(Count::cnp_sent);
  units.reporter.emit(CnpEvent{number, true});
  port.send_at_once(std::move(cnp));
}

void WorkQueue::receive_cnp(const Packet& cnp) {
  const bool handled = takes_part_with(cnp) && !context.dc_target;
  ++port.counts.of(handled ? Count::cnp_handled : Count::cnp_ignored);
  if (!handled) return;
  units.reporter.emit(CnpEvent{number, false});
  need_limiter().on_cnp(units.profile.congestion);
}

}  // namespace hcasim
