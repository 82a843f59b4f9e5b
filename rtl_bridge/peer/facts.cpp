#include "rtl_bridge/peer/facts.hpp"

#include "firmware_if/formats/flow.hpp"

namespace hcasim::rtl {
namespace {

void add(Values& values, const Values& more) {
  values.insert(values.end(), more.begin(), more.end());
}

void add_rights(Values& values, Pdn pd, Access access) {
  add(values, {{"pd", raw(pd)},
               {"remote_write", allows(access, Access::remote_write)},
               {"remote_read", allows(access, Access::remote_read)},
               {"remote_atomic", allows(access, Access::remote_atomic)}});
}

void add_region(Values& values, const Region& region) {
  add(values, {{"index", region.index},
               {"key", region.key},
               {"address", region.address},
               {"length", region.length}});
  add_rights(values, region.pd, region.access);
}

uint16_t ethertype_of(Network network) {
  if (network == Network::ipv4) return kIpv4Ethertype;
  return network == Network::ipv6 ? kIpv6Ethertype : kRoceV1Ethertype;
}

void add_connection(Values& values, const Connection& connection) {
  const auto& [qpn, route, context, index, requests] = connection;
  add(values, {{"index", index},
               {"requests", requests},
               {"qpn", raw(qpn)},
               {"remote_qpn", raw(context.remote_qpn)},
               {"remote_psn", raw(context.receive_psn)},
               {"mtu", 1U << context.log_mtu},
               {"log_mtu", context.log_mtu},
               {"remote_mac", route.destination},
               {"remote_ip", be32(kIpv4InGid).get(route.dgid)},
               {"gid_high", be64(0).get(route.sgid)},
               {"gid_low", be64(8).get(route.sgid)},
               {"remote_gid_high", be64(0).get(route.dgid)},
               {"remote_gid_low", be64(8).get(route.dgid)},
               {"ethertype", ethertype_of(route.network)},
               {"vlan", uint64_t{route.vlan_tag.value_or(0)} & kVlanIdMask}});
  add_rights(values, context.pd, context.remote_access);
}

void add_request(Values& values, const SendRequest& request) {
  using enum Operation;
  const Operation operation = request.operation;
  add(values, {{"is_write", operation == write || operation == write_immediate},
               {"has_immediate", operation == send_immediate || operation == write_immediate},
               {"immediate", request.immediate},
               {"address", request.data.address},
               {"length", request.data.length},
               {"key", request.data.key},
               {"remote_address", request.remote_address},
               {"remote_key", request.remote_key},
               {"psn", raw(request.psn)}});
}

}  // namespace

Values values_of(Occasion occasion, const Facts& facts) {
  using enum Occasion;
  Values values{{"mac", raw(facts.station.mac)}, {"ip", facts.station.ip}};
  if (occasion == register_region || occasion == deregister) {
    add_region(values, facts.region);
  } else if (occasion != start) {
    add_connection(values, facts.connection);
  }
  if (occasion == ready) {
    const QpContext& context = facts.connection.context;
    add(values, {{"psn", raw(context.send_psn)},
                 {"timeout", context.ack_timeout},
                 {"retry_cnt", context.retry_count},
                 {"rnr_retry", context.rnr_retry}});
  }
  if (occasion == post_send) add_request(values, facts.request);
  return values;
}

std::vector<PeerFeature> features_of(const Route& route) {
  using enum PeerFeature;
  std::vector features{route.network == Network::ipv4   ? ipv4
                       : route.network == Network::ipv6 ? ipv6
                                                        : roce_v1};
  if (route.vlan_tag) features.push_back(vlan);
  return features;
}

Route reversed(Route route) {
  std::swap(route.source, route.destination);
  std::swap(route.sgid, route.dgid);
  return route;
}

}  // namespace hcasim::rtl
