#include "rtl_bridge/peer/peer_driver.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {
namespace {

constexpr const char* kOnlyRc = "a peer has only RC QPs";

Route route_of(Device& adapter, const QpContext& qp) {
  Route route;
  adapter.port(1).addresses.fill_route(qp.path, route);
  return route;
}

PeerFeature feature_for(PacketType request) {
  using enum PacketTraits::Flag;
  const PacketTraits& kind = traits(request);
  if (kind.has(kSend | kImmediate)) return PeerFeature::send;
  if (kind.has(kWrite)) return PeerFeature::write;
  return kind.has(kAtomicHeader) ? PeerFeature::atomic : PeerFeature::read;
}

/// Empty if a mapping has the means to describe it.
std::string why_untold(const SendWqe& wqe) {
  using enum Operation;
  const Operation operation = wqe.operation;
  if (operation != send && operation != send_immediate && operation != write &&
      operation != write_immediate)
    return std::string(name(operation));
  if (wqe.data.has_inline) return "inline data";
  return wqe.data.entries.size() > 1 ? "a request with several SGEs" : "";
}

}  // namespace

PeerDriver::PeerDriver(const Mapping& mapping, Device& adapter, RegionMemory& memory,
                       PeerSlot& slot, std::function<void(const std::string&)> decline)
    : mapping_(mapping),
      adapter_(adapter),
      memory_(memory),
      slot_(slot),
      decline_(std::move(decline)) {
  adapter.queues().units.memory.keys.on_change = std::bind_front(&PeerDriver::on_key, this);
}

void PeerDriver::on_key(KeyIndex index) {
  if (const auto known = memory_.regions.extract(index)) {
    slot_.tell(Occasion::deregister, {.region = known.mapped()});
    region_places_.free(known.mapped().index);
  }
  const KeyContext* key = adapter_.keys().context_of(index);
  if (key != nullptr && key->window) return decline_("a peer is not told of memory windows");
  if (key == nullptr || key->physical || key->free) return;
  const Region region{make_key(index, key->tag), key->start, key->length, key->pd, key->access,
                      region_places_.take()};
  if (region.index >= mapping_.regions)
    return decline_(fmt::format("the block holds only {} regions", mapping_.regions));
  memory_.regions.emplace(index, region);
  slot_.tell(Occasion::register_region, {.region = region});
}

void PeerDriver::on_state(const QpStateEvent& change) {
  if (change.to == QpState::reset || change.to == QpState::error) return disconnect(change.qpn);
  const WorkQueue* qp = adapter_.queues().find(change.qpn);
  if (qp == nullptr || qp->context.role != QpRole::plain) return;
  const QpContext& context = qp->context;
  if (context.service != Service::rc) return decline_(kOnlyRc);
  verbs_qps_.insert(change.qpn);
  if (change.to == QpState::rtr) connect(change.qpn, route_of(adapter_, context), context);
  if (const auto known = connections_.find(change.qpn);
      known != connections_.end() && change.from == QpState::rtr) {
    known->second.context = context;
    tell(Occasion::ready, change.qpn);
  }
}

void PeerDriver::forget_destroyed_qps() {
  std::erase_if(verbs_qps_, [this](Qpn qpn) {
    const bool is_gone = adapter_.queues().find(qpn) == nullptr;
    if (is_gone) disconnect(qpn);
    return is_gone;
  });
}

void PeerDriver::on_remote_ready(Device& remote, Qpn qpn) {
  const QpContext& theirs = remote.context_of(qpn);
  if (theirs.service != Service::rc || theirs.path.dmac != adapter_.port(1).identity().mac ||
      adapter_.queues().find(theirs.remote_qpn) != nullptr)
    return;
  QpContext ours = theirs;
  ours.remote_qpn = qpn;
  std::swap(ours.send_psn, ours.receive_psn);
  ours.remote_access = Access::remote_write | Access::remote_read | Access::remote_atomic;
  ours.pd = memory_.regions.empty() ? Pdn{} : memory_.regions.begin()->second.pd;
  connect(theirs.remote_qpn, reversed(route_of(remote, theirs)), ours);
  tell(Occasion::ready, theirs.remote_qpn);
}

void PeerDriver::connect(Qpn qpn, const Route& route, const QpContext& context) {
  disconnect(qpn);
  if (route.destination == route.source) return decline_("a peer has no loopback");
  if (!std::ranges::all_of(features_of(route), std::bind_front(&PeerDriver::require, this))) return;
  const uint32_t index = connection_places_.take();
  if (index >= mapping_.connections)
    return decline_(fmt::format("the block holds only {} connections", mapping_.connections));
  const Qpn own = mapping_.first_qpn ? Qpn{*mapping_.first_qpn + index} : qpn;
  connections_.emplace(qpn, Connection{own, route, context, index});
  tell(Occasion::connect, qpn);
}

void PeerDriver::disconnect(Qpn qpn) {
  tell(Occasion::disconnect, qpn);
  if (const auto known = connections_.extract(qpn)) connection_places_.free(known.mapped().index);
}

void PeerDriver::on_wqe(const WqeEvent& taken) {
  const SendWqe& wqe = *taken.wqe;
  if (!connections_.contains(taken.qpn) || taken.packets == 0) return;
  if (mapping_.script(Occasion::post_send).empty())
    return decline_("its host posts a send, and the block's mapping has no post_send");
  if (const std::string what = why_untold(wqe); !what.empty())
    return decline_(fmt::format("a peer cannot be told to send {}", what));
  const Sge data = wqe.data.entries.empty() ? Sge{} : wqe.data.entries.front();
  // The adapter fails such a request.
  MemoryRef unused;
  if (data.length != 0 && adapter_.queues().units.memory.keys.resolve(
                              {data.key, data.address, data.length, Access::local_read},
                              {adapter_.context_of(taken.qpn).pd, taken.qpn}, unused))
    return;
  tell(Occasion::post_send, taken.qpn,
       {wqe.operation, data, wqe.remote_address, wqe.remote_key, wqe.immediate, taken.first_psn});
  ++connections_.at(taken.qpn).requests;
}

Qpn PeerDriver::sender_of(const Packet& packet) const {
  for (const auto& [qpn, connection] : connections_) {
    if (connection.route.destination == packet.route.destination &&
        connection.context.remote_qpn == packet.transport.destination)
      return qpn;
  }
  return {};
}

bool PeerDriver::admit(Packet& packet) {
  Transport& header = packet.transport;
  const auto known = connections_.find(header.destination);
  // A DCT has no change of state by which it would have been declined before.
  if (header.service == Service::dc) decline_(kOnlyRc);
  if (header.service != Service::rc || known == connections_.end()) return true;
  const bool has_verbs_qp = verbs_qps_.contains(header.destination);
  header.destination = known->second.qpn;
  if (traits(header.type).has(PacketTraits::kResponse)) return true;
  const PeerFeature feature = feature_for(header.type);
  if (feature != PeerFeature::send || !has_verbs_qp) return require(feature);
  decline_("a peer is not told of receives");
  return false;
}

void PeerDriver::tell(Occasion occasion, Qpn qpn, const SendRequest& request) {
  if (const auto known = connections_.find(qpn); known != connections_.end())
    slot_.tell(occasion, {.connection = known->second, .request = request});
}

bool PeerDriver::require(PeerFeature feature) {
  if (mapping_.has(feature)) return true;
  decline_(fmt::format("the block lacks the feature {}", kPeerFeatureNames.at(raw(feature))));
  return false;
}

}  // namespace hcasim::rtl
