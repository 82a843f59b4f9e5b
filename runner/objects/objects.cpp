#include "runner/objects/objects.hpp"

#include <fmt/core.h>

#include "runner/config/verbs_names.hpp"

namespace hcasim::runner {
namespace {

void insist(int error, const Object& object, std::string_view doing) {
  if (error == 0) return;
  refuse(object.place,
         fmt::format("{} cannot be {} on {}: {} ({})", object.title(), doing,
                     object.host.profile().name, type::choice(names::kErrnos).show_number(error),
                     std::strerror(error)));
}

template <class T>
T* on_host_of(const Object& user, const Registry<T>& registry, const Ref& ref) {
  if (!ref) return nullptr;
  user.require_same_host(registry[ref], ref.place);
  return &registry[ref];
}

}  // namespace

Objects::Objects(const Scenario& scenario, Testbed& testbed, Names& names) : scenario_(scenario) {
  for (NodeId node = 0; node < testbed.spec().hosts.size(); ++node) hosts.add(testbed, names, node);
  for (const BufferSpec& spec : scenario.buffers) buffers.add(spec, hosts[spec.host], space_);
  for (const WindowSpec& spec : scenario.windows) windows.add(spec, hosts[spec.host]);
  for (const CqSpec& spec : scenario.cqs) cqs.add(spec, hosts[spec.host]);
  for (const GroupSpec& spec : scenario.groups) groups.add(spec, groups.size());
  for (const SrqSpec& spec : scenario.srqs) {
    on_host_of(srqs.add(spec, hosts[spec.host], cqs.find(spec.cq)), cqs, spec.cq);
  }
  for (const QpSpec& spec : scenario.qps) qps.add(spec, hosts[spec.host]);
  for (const RuleSpec& spec : scenario.flows) flows.add(spec, qps[spec.qp]);
  for (Qp& qp : qps) {
    qp.send_cq = on_host_of(qp, cqs, qp.spec.send_cq);
    qp.recv_cq = on_host_of(qp, cqs, qp.spec.recv_cq);
    qp.srq = on_host_of(qp, srqs, qp.spec.srq);
    if (qp.spec.peer) qp.peer = &qps[qp.spec.peer];
  }
}

Objects::~Objects() {
  const auto destroy_all = [](auto& registry) {
    for (Object& object : registry) {
      if (object.exists()) object.destroy();
    }
  };
  for (Cq& cq : cqs) cq.end_batch();
  destroy_all(flows);
  destroy_all(qps);
  destroy_all(srqs);
  destroy_all(cqs);
  destroy_all(windows);
  destroy_all(buffers);
}

void Objects::set_up() {
  const auto create_all = [](auto& registry) {
    for (auto& object : registry) {
      if (!object.spec.later) insist(object.create(), object, "created");
    }
  };
  create_all(buffers);
  create_all(windows);
  create_all(cqs);
  create_all(srqs);
  create_all(qps);
  for (Qp& qp : qps) {
    if (!qp.exists()) continue;
    const ibv_qp_state state = qp.start_state();
    insist(qp.walk_to(state), qp, fmt::format("brought to {}", names::kQpStates.name_of(state)));
  }
  create_all(flows);
  for (const GroupSpec& group : scenario_.groups) {
    for (const Ref& member : group.members) {
      Qp& qp = qps[member];
      qp.require(member.place);
      insist(qp.attach(groups[{group.name}]), qp, "attached to " + group.name);
    }
  }
}

Buffer& Objects::scratch(const Object& user, const std::string& pd, uint64_t size, Place place) {
  BufferSpec& spec = scratch_specs_.emplace_back();
  spec.name = fmt::format("({} bytes for {})", size, user.title());
  spec.place = place;
  spec.size = std::max<uint64_t>(size, 1);
  spec.pd = pd;
  Buffer& buffer = buffers.add(spec, user.host, space_);
  insist(buffer.create(), buffer, "registered");
  return buffer;
}

Cq& Objects::scratch_cq(Host& host, uint32_t entries, Place place) {
  CqSpec& spec = scratch_cq_specs_.emplace_back();
  spec.name = fmt::format("flows#{}", scratch_cq_specs_.size());
  spec.place = place;
  spec.cqe = entries;
  Cq& cq = cqs.add(spec, host);
  insist(cq.create(), cq, "created");
  return cq;
}

Qp& Objects::scratch_connection(const QpSpec& spec, Cq& near, Cq& far) {
  const size_t number = scratch_qp_specs_.size() / 2 + 1;
  const auto make = [&](Cq& cq, std::string_view suffix) -> Qp& {
    QpSpec& own = scratch_qp_specs_.emplace_back(spec);
    own.name = fmt::format("flow#{}{}", number, suffix);
    Qp& qp = qps.add(own, cq.host);
    qp.send_cq = qp.recv_cq = &cq;
    insist(qp.create(), qp, "created");
    return qp;
  };
  Qp& from = make(near, "");
  Qp& to = make(far, ".peer");
  from.peer = &to;
  to.peer = &from;
  for (Qp* qp : {&from, &to}) insist(qp->walk_to(IBV_QPS_RTS), *qp, "brought to rts");
  return from;
}

Keyed& Objects::buffer_or_window(const Ref& ref) const {
  if (Window* window = windows.find(ref)) return *window;
  return buffers[ref];
}

Qp* Objects::qp_numbered(NodeId node, Qpn number) {
  Host& host = hosts.at(node);
  return qps.find({host.names.qp(node, number)});
}

Cq* Objects::cq_numbered(NodeId node, Cqn number) {
  return cqs.find({hosts.at(node).names.cq(node, number)});
}

}  // namespace hcasim::runner
