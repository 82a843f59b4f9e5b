#include "rtl_bridge/stress/random_peer_tables.hpp"

#include "firmware_if/formats/flow.hpp"

namespace hcasim::rtl {
namespace {

constexpr uint32_t kMostRows = 64;

void make_ipv4(Gid& gid) {
  be64(0).set(gid, 0);
  be32(8).set(gid, 0xffff);
}

}  // namespace

Mac random_mac(Dice& dice) { return Mac{dice.below(uint64_t{1} << 48) & ~raw(kGroupBit)}; }

RandomPeerTables::RandomPeerTables(Dice& dice, const Mapping& mapping, Station station,
                                   PeerSlot& slot)
    : regions(std::min(mapping.regions, kMostRows)),
      connections(std::min(mapping.connections, kMostRows)),
      dice_(dice),
      mapping_(mapping),
      station_(station),
      slot_(slot) {
  dice.draw(usual_pd_, 24);
  renew_all();
}

void RandomPeerTables::forget_all() {
  for (Row<Region>& region : regions) region.in_use = false;
  for (Row<Connection>& connection : connections) connection.in_use = false;
}

void RandomPeerTables::renew_all() {
  const auto fill = [this](auto& rows) {
    for (uint32_t index = 0; index < rows.size(); ++index) {
      rows[index].index = index;
      renew(rows[index]);
    }
  };
  fill(regions);
  fill(connections);
}

void RandomPeerTables::renew(Row<Region>& region) {
  draw(region);
  add(region);
}

void RandomPeerTables::renew(Row<Connection>& connection) {
  draw(connection);
  add(connection);
}

void RandomPeerTables::renew_as_pair(Row<Connection>& connection, Row<Region>& region,
                                     uint64_t size) {
  do draw(region);
  while (region.length < size || region.address >> 60 == kBrokenMemory);
  draw(connection);
  connection.context.pd = region.pd;
  connection.context.remote_access = region.access =
      Access::local_write | Access::remote_write | Access::remote_read;
  add(region);
  add(connection);
}

void RandomPeerTables::draw(Row<Region>& region) {
  remove(region);
  const auto has_its_index = [&](const Row<Region>& other) {
    return other.in_use && index_of(other.key) == index_of(region.key);
  };
  do dice_.draw(region.key);
  while (std::ranges::any_of(regions, has_its_index));
  region.length = 1 + dice_.below(uint64_t{1} << (dice_.one_in(4) ? dice_.between(16, 56) : 15));
  // Often just below a power of two, so that a carry runs far. None leaves its sixteenth of memory.
  dice_.draw(region.address, 58);
  if (dice_.flip()) region.address |= (uint64_t{1} << dice_.between(14, 58)) - (1 << 13);
  region.address |= dice_.below(16) << 60;
  region.pd = random_pd();
  region.access = random_access();
}

void RandomPeerTables::add(Row<Region>& region) {
  region.in_use = true;
  slot_.tell(Occasion::register_region, {.region = region});
}

void RandomPeerTables::draw(Row<Connection>& connection) {
  remove(connection);
  const auto has_its_number = [&](const Row<Connection>& other) {
    return other.in_use && other.qpn == connection.qpn;
  };
  do connection.qpn = Qpn{dice_.between(2, kMask24 - 1)};
  while (std::ranges::any_of(connections, has_its_number));
  if (mapping_.first_qpn) connection.qpn = Qpn{*mapping_.first_qpn + connection.index};
  connection.route = random_route();
  QpContext& context = connection.context;
  context.pd = random_pd();
  context.remote_access = random_access();
  context.log_mtu = dice_.flip() ? 8 : dice_.between(8, 12);
  dice_.draw(context.remote_qpn, 24);
  dice_.draw(context.receive_psn, 24);
  context.receive_psn = context.receive_psn - dice_.between(0, 8);
}

void RandomPeerTables::add(Row<Connection>& connection) {
  connection.in_use = true;
  slot_.tell(Occasion::connect, {.connection = connection});
  slot_.tell(Occasion::ready, {.connection = connection});
}

void RandomPeerTables::remove(Row<Region>& region) {
  if (std::exchange(region.in_use, false)) slot_.tell(Occasion::deregister, {.region = region});
}

void RandomPeerTables::remove(Row<Connection>& connection) {
  if (std::exchange(connection.in_use, false))
    slot_.tell(Occasion::disconnect, {.connection = connection});
}

Route RandomPeerTables::random_route() {
  Route route{.link = LinkType::ethernet,
              .source = raw(station_.mac),
              .destination = raw(random_mac(dice_))};
  do route.network = static_cast<Network>(dice_.between(raw(Network::grh), raw(Network::ipv6)));
  while (!mapping_.has(features_of(route).front()));
  if (mapping_.has(PeerFeature::vlan) && dice_.flip())
    route.vlan_tag = dice_.between(1, kVlanIdMask);
  dice_.fill(route.sgid);
  dice_.fill(route.dgid);
  if (route.network != Network::ipv4) return route;
  make_ipv4(route.sgid);
  make_ipv4(route.dgid);
  if (!route.vlan_tag) be32(kIpv4InGid).set(route.sgid, station_.ip);
  return route;
}

Pdn RandomPeerTables::random_pd() {
  return dice_.one_in(30) ? Pdn{raw(usual_pd_) ^ 1U << dice_.below(24)} : usual_pd_;
}

Access RandomPeerTables::random_access() {
  Access access = Access::local_write;
  for (const Access right : {Access::remote_write, Access::remote_read}) {
    if (!dice_.one_in(20)) access = access | right;
  }
  return access;
}

}  // namespace hcasim::rtl
