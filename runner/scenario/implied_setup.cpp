#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runner/scenario/checks.hpp"

namespace hcasim::runner {
namespace {

void connect_peers(std::vector<QpSpec>& qps) {
  std::unordered_map<std::string_view, QpSpec*> by_name;
  for (QpSpec& qp : qps) by_name[qp.name] = &qp;
  for (QpSpec& qp : qps) {
    const auto found = by_name.find(qp.peer.name);
    if (found == by_name.end()) continue;
    if (qp.type == IBV_QPT_UD) {
      refuse(qp.peer.place, "peer: a UD QP has none; name the destination with 'to' in post_send");
    }
    if (qp.is_dc() || found->second->is_dc()) {
      refuse(qp.peer.place, "peer: a DC QP has none; name the target with 'to' in post_send");
    }
    if (qp.type == IBV_QPT_RAW_PACKET) {
      refuse(qp.peer.place, "peer: a raw_packet QP has none; 'flows' say which frames a QP gets");
    }
    QpSpec& peer = *found->second;
    if (!peer.peer && peer.type != IBV_QPT_UD) peer.peer = {qp.name, qp.peer.place};
    const auto inherit = [](auto& own, const auto& peers) {
      if (!own) own = peers;
    };
    for (const auto& [to, from] : {std::pair(&qp, &peer), std::pair(&peer, &qp)}) {
      inherit(to->attributes.mtu, from->attributes.mtu);
      inherit(to->attributes.path.vlan, from->attributes.path.vlan);
      inherit(to->attributes.path.grh, from->attributes.path.grh);
      inherit(to->attributes.path.roce, from->attributes.path.roce);
    }
  }
}

void give_cqs(Scenario& scenario) {
  std::unordered_set<std::string> declared;
  for (const CqSpec& cq : scenario.cqs) declared.insert(cq.name);
  const auto give = [&](const ObjectSpec& owner, Ref& cq) {
    if (cq) return;
    cq = {owner.name, owner.place};
    if (declared.insert(owner.name).second) {
      scenario.cqs.push_back({{owner.name, owner.place, owner.host}});
    }
  };
  for (QpSpec& qp : scenario.qps) {
    if (qp.type == IBV_QPT_XRC_RECV) continue;
    for (Ref* cq : {&qp.send_cq, &qp.recv_cq}) {
      if (!*cq) *cq = qp.cq;
      give(qp, *cq);
    }
  }
  for (SrqSpec& srq : scenario.srqs) {
    if (srq.type == IBV_SRQT_XRC) give(srq, srq.cq);
  }
}

void add_numbered_hosts(Scenario& scenario) {
  std::vector<HostSpec> hosts(scenario.host_count);
  for (size_t index = 0; index < hosts.size(); ++index) {
    HostSpec& host = hosts[index];
    host.name = "host" + std::to_string(index);
    const auto stated = std::ranges::find(scenario.hosts, host.name, &HostSpec::name);
    if (stated == scenario.hosts.end()) continue;
    host = *stated;
    scenario.hosts.erase(stated);
  }
  scenario.hosts.insert(scenario.hosts.begin(), hosts.begin(), hosts.end());
}

void add_hosts(Scenario& scenario) {
  std::vector<HostSpec>& hosts = scenario.hosts;
  std::unordered_map<std::string, size_t> index;
  for (const HostSpec& host : hosts) index.emplace(host.name, index.size());
  const auto host_of = [&](const ObjectSpec& object) -> HostSpec& {
    const auto [entry, fresh] = index.emplace(object.host.name, hosts.size());
    if (fresh) hosts.push_back({object.host.name});
    return hosts[entry->second];
  };
  for (const QpSpec& qp : scenario.qps) {
    std::vector<uint16_t>& vlans = host_of(qp).vlans;
    const uint16_t vlan = qp.attributes.path.vlan.value_or(0);
    if (vlan != 0 && std::ranges::count(vlans, vlan) == 0) vlans.push_back(vlan);
  }
  std::ranges::for_each(scenario.cqs, host_of);
  std::ranges::for_each(scenario.srqs, host_of);
  std::ranges::for_each(scenario.buffers, host_of);
  std::ranges::for_each(scenario.windows, host_of);
}

}  // namespace

void imply_setup(Scenario& scenario) {
  connect_peers(scenario.qps);
  give_cqs(scenario);
  add_numbered_hosts(scenario);
  add_hosts(scenario);
  check_hosts(scenario);
}

}  // namespace hcasim::runner
