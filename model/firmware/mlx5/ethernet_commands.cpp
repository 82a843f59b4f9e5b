#include "model/firmware/mlx5/call.hpp"

// The parts of a raw Ethernet QP. To the core, an SQ or an RQ is a QP with just that queue.
namespace hcasim::mlx5 {
namespace {

using enum CommandStatus;

enum class Half : uint8_t { send, receive };

constexpr Layout<WorkQueueContext> layout_of(Half half) {
  return half == Half::send ? sq_layout : rq_layout;
}

QueuePair* find_queue(const Call& call, Qpn number, Half half) {
  QueuePair* qp = call.device.qps.find(number);
  const bool fits = qp != nullptr && qp->context.service == Service::raw &&
                    qp->context.has_send_queue == (half == Half::send);
  return fits ? qp : nullptr;
}

WorkQueueState state_of(const QueuePair& qp) {
  if (qp.context.state == QpState::reset) return WorkQueueState::reset;
  return qp.flushes_sends() ? WorkQueueState::error : WorkQueueState::ready;
}

CommandStatus create_tis(const Call& call) {
  Tdn domain{};
  const CommandStatus status = call.read(tis_layout, kEthernetContextAt, domain, kCreateTisSize);
  if (status != ok) return status;
  if (!call.resources.transport_domains.in_use(domain)) return bad_resource;
  return call.allocate(call.resources.tises, domain);
}
CommandStatus destroy_tis(const Call& call) {
  return call.resources.tises.destroy(call.number<Tisn>());
}

CommandStatus create_rqt(const Call& call) {
  if (call.input.size() < kContextCommandSize) return bad_input_length;
  const auto size = rqt::kSize.get<uint32_t>(call.input);
  if (!std::has_single_bit(size) || size > 1U << rqt::kMaxLogSize) return bad_parameter;
  if (call.input.size() < kContextCommandSize + size * sizeof(Qpn)) return bad_input_length;
  std::vector<Qpn> queues;
  for (uint32_t i = 0; i < size; ++i) {
    queues.push_back(rqt::entry(i).get<Qpn>(call.input));
    if (find_queue(call, queues.back(), Half::receive) == nullptr) return bad_resource;
  }
  return call.allocate(call.resources.queue_tables, std::move(queues));
}
CommandStatus destroy_rqt(const Call& call) {
  return call.resources.queue_tables.destroy(call.number<Rqtn>());
}

CommandStatus create_tir(const Call& call) {
  TirContext tir;
  if (const CommandStatus status = call.read(tir_layout, kEthernetContextAt, tir); status != ok)
    return status;
  const auto table = tir.table ? call.resources.queue_tables.find(*tir.table) : nullptr;
  const bool has_queues =
      tir.table ? table != nullptr : find_queue(call, tir.queue, Half::receive) != nullptr;
  if (!call.resources.transport_domains.in_use(tir.domain) || !has_queues) return bad_resource;
  return call.allocate(call.resources.tirs, FrameReceiver{tir.queue, tir.domain, tir.own_unicast,
                                                          tir.own_multicast, table, tir.hash});
}
CommandStatus destroy_tir(const Call& call) {
  return call.resources.tirs.destroy(call.number<Tirn>());
}

template <Half kHalf>
CommandStatus create_queue(const Call& call) {
  WorkQueueContext queue;
  const CommandStatus status = call.read(layout_of(kHalf), kEthernetContextAt, queue);
  if (status != ok) return status;
  QpContext& context = queue.qp;
  if (queue.state != WorkQueueState::reset) return bad_parameter;
  if (!call.resources.pds.in_use(context.pd)) return bad_resource;
  if (kHalf == Half::send) {
    const std::shared_ptr<Tdn> domain = call.resources.tises.find(queue.tis);
    if (!domain || !call.resources.uars.in_use(context.uar)) return bad_resource;
    context.transport_domain = *domain;
    context.needs_inline_header = call.device.profile.limits.needs_inline_header;
  }
  return call.allocate(call.resources.qps, [&](Qpn qpn) {
    return objects::create_qp(call.device, qpn, context, call.pages());
  });
}

template <Half kHalf>
CommandStatus modify_queue(const Call& call) {
  using enum Transition;
  WorkQueueContext wanted;
  const CommandStatus status = call.read(layout_of(kHalf), kEthernetContextAt, wanted);
  if (status != ok) return status;
  QueuePair* qp = find_queue(call, call.number<Qpn>(), kHalf);
  if (qp == nullptr) return bad_resource;
  const auto walk = [qp](std::initializer_list<Transition> steps) {
    for (const Transition step : steps) {
      if (const CommandStatus result = qp->modify({step, qp->context}); result != ok) return result;
    }
    return ok;
  };
  const WorkQueueState state = state_of(*qp);
  if (wanted.state == WorkQueueState::reset) return walk({to_reset});
  if (wanted.state == WorkQueueState::error)
    return state == WorkQueueState::reset ? walk({reset_to_init, to_error}) : walk({to_error});
  if (state == WorkQueueState::reset) return walk({reset_to_init, init_to_rtr, rtr_to_rts});
  return state == WorkQueueState::ready ? ok : bad_resource_state;
}

template <Half kHalf>
CommandStatus query_queue(const Call& call) {
  const QueuePair* qp = find_queue(call, call.number<Qpn>(), kHalf);
  if (qp == nullptr) return bad_resource;
  return call.answer(layout_of(kHalf), kEthernetContextAt, {state_of(*qp), qp->context});
}

template <Half kHalf>
CommandStatus destroy_queue(const Call& call) {
  if (find_queue(call, call.number<Qpn>(), kHalf) == nullptr) return bad_resource;
  return destroy<Qpn, &Resources::qps, objects::destroy_qp>(call);
}

}  // namespace

std::span<const Row> ethernet_commands() {
  using C = Command;
  static constexpr auto kRows = std::to_array<Row>({
      {C::alloc_transport_domain, "alloc_transport_domain",
       allocate_number<&Resources::transport_domains>},
      {C::dealloc_transport_domain, "dealloc_transport_domain",
       release_number<Tdn, &Resources::transport_domains>},
      {C::create_tis, "create_tis", create_tis},
      {C::destroy_tis, "destroy_tis", destroy_tis},
      {C::create_rqt, "create_rqt", create_rqt},
      {C::destroy_rqt, "destroy_rqt", destroy_rqt},
      {C::create_tir, "create_tir", create_tir},
      {C::destroy_tir, "destroy_tir", destroy_tir},
      {C::create_sq, "create_sq", create_queue<Half::send>},
      {C::modify_sq, "modify_sq", modify_queue<Half::send>},
      {C::query_sq, "query_sq", query_queue<Half::send>},
      {C::destroy_sq, "destroy_sq", destroy_queue<Half::send>},
      {C::create_rq, "create_rq", create_queue<Half::receive>},
      {C::modify_rq, "modify_rq", modify_queue<Half::receive>},
      {C::query_rq, "query_rq", query_queue<Half::receive>},
      {C::destroy_rq, "destroy_rq", destroy_queue<Half::receive>},
  });
  return kRows;
}

}  // namespace hcasim::mlx5
