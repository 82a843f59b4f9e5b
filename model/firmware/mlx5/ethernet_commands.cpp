#include "model/firmware/mlx5/call.hpp"
#include "model/transport/ethernet_queues.hpp"

// The parts of a raw Ethernet QP.
namespace hcasim::mlx5 {
namespace {

using enum CommandStatus;

template <class Queue>
constexpr Layout<WorkQueueContext> kLayoutOf =
    std::is_same_v<Queue, EthernetSq> ? sq_layout : rq_layout;

template <class Queue>
Queue* find_queue(const Call& call, Qpn number) {
  return call.blocks.queues.find_as<Queue>(number);
}

WorkQueueState state_of(const WorkQueue& qp) {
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

CommandStatus read_rqt(const Call& call, std::vector<Qpn>& queues) {
  if (call.input.size() < kContextCommandSize) return bad_input_length;
  const auto size = rqt::kSize.get<uint32_t>(call.input);
  if (!std::has_single_bit(size) || size > 1U << rqt::kMaxLogSize) return bad_parameter;
  if (call.input.size() < kContextCommandSize + size * sizeof(Qpn)) return bad_input_length;
  for (uint32_t i = 0; i < size; ++i) {
    queues.push_back(rqt::entry(i).get<Qpn>(call.input));
    if (find_queue<EthernetRq>(call, queues.back()) == nullptr) return bad_resource;
  }
  return ok;
}

CommandStatus create_rqt(const Call& call) {
  std::vector<Qpn> queues;
  const CommandStatus status = read_rqt(call, queues);
  return status == ok ? call.allocate(call.resources.queue_tables, std::move(queues)) : status;
}

CommandStatus modify_rqt(const Call& call) {
  const auto table = call.resources.queue_tables.find(call.number<Rqtn>());
  if (!table) return bad_resource;
  std::vector<Qpn> queues;
  const CommandStatus status = read_rqt(call, queues);
  if (status == ok) *table = std::move(queues);
  return status;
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
      tir.table ? table != nullptr : find_queue<EthernetRq>(call, tir.queue) != nullptr;
  // rdma-core's tests make a TIR without a domain.
  const bool has_domain =
      tir.domain == Tdn{} || call.resources.transport_domains.in_use(tir.domain);
  if (!has_domain || !has_queues) return bad_resource;
  return call.allocate(call.resources.tirs, FrameReceiver{tir.queue, tir.domain, tir.own_unicast,
                                                          tir.own_multicast, table, tir.hash});
}
CommandStatus modify_tir(const Call& call) {
  const auto receiver = call.resources.tirs.find(call.number<Tirn>());
  if (!receiver) return bad_resource;
  TirContext tir;
  CommandStatus status = call.read(tir_layout, kEthernetContextAt, tir);
  if (status == ok) status = call.read(hash_layout, kEthernetContextAt, tir.hash);
  if (status != ok) return status;
  if (kChangesHash.get<bool>(call.input)) receiver->hash = tir.hash;
  if (kChangesLoopback.get<bool>(call.input)) {
    receiver->own_unicast = tir.own_unicast;
    receiver->own_multicast = tir.own_multicast;
  }
  return ok;
}

CommandStatus destroy_tir(const Call& call) {
  return call.resources.tirs.destroy(call.number<Tirn>());
}

CommandStatus set_rate(const Call& call) {
  RateLimit limit;
  const CommandStatus status =
      call.read(rate_layout, rate_table::kEntryAt, limit, rate_table::kCommandSize);
  if (status != ok) return status;
  const uint64_t index = rate_table::kIndex.get(call.input);
  if (index == 0 || index >= rate_table::kEntries ||
      limit.kbps > rate_table::most_kbps(call.port().gbps()))
    return bad_parameter;
  call.resources.rates.at(index) = limit;
  return ok;
}

void pace(const Call& call, WorkQueue* queue, const WorkQueueContext& context) {
  if (auto* sq = dynamic_cast<EthernetSq*>(queue))
    sq->pace(call.resources.rates.at(context.rate_index));
}

template <class Queue>
CommandStatus create_queue(const Call& call) {
  WorkQueueContext queue;
  const CommandStatus status = call.read(kLayoutOf<Queue>, kEthernetContextAt, queue);
  if (status != ok) return status;
  QpContext& context = queue.qp;
  context.port = call.port().number();
  if (queue.state != WorkQueueState::reset || queue.rate_index >= rate_table::kEntries)
    return bad_parameter;
  // The port's MTU limits a frame.
  context.log_mtu = std::bit_width(kMaxFrame);
  context.log_max_message = kLogLongestLso + 1;
  // Linux has an RQ without a domain, which gets no WQEs, to count the frames that it drops.
  if (context.pd != Pdn{} && !call.resources.pds.in_use(context.pd)) return bad_resource;
  if (std::is_same_v<Queue, EthernetSq>) {
    const std::shared_ptr<Tdn> domain = call.resources.tises.find(queue.tis);
    if ((queue.has_tis && !domain) || !call.resources.uars.in_use(context.uar)) return bad_resource;
    if (domain) context.transport_domain = *domain;
    context.needs_inline_header = call.blocks.profile.limits.needs_inline_header;
  }
  return call.allocate(call.resources.qps, [&](Qpn qpn) {
    const CommandStatus made =
        objects::create_queue<Queue>(call.blocks, qpn, context, call.pages());
    if (made == ok && queue.rate_index != 0) pace(call, call.blocks.queues.find(qpn), queue);
    return made;
  });
}

template <class Queue>
CommandStatus modify_queue(const Call& call) {
  WorkQueueContext wanted;
  const CommandStatus status = call.read(kLayoutOf<Queue>, kEthernetContextAt, wanted);
  if (status != ok) return status;
  Queue* qp = find_queue<Queue>(call, call.number<Qpn>());
  if (qp == nullptr) return bad_resource;
  const bool changes_rate = kChangesRate.get<bool>(call.input);
  if (changes_rate && wanted.rate_index >= rate_table::kEntries) return bad_parameter;
  const WorkQueueState state = state_of(*qp);
  if (wanted.state == WorkQueueState::reset) {
    qp->reset();
  } else if (wanted.state == WorkQueueState::error) {
    qp->make_fail();
  } else if (state == WorkQueueState::reset) {
    qp->make_ready();
  } else if (state != WorkQueueState::ready) {
    return bad_resource_state;
  }
  if (changes_rate) pace(call, qp, wanted);
  if (std::is_same_v<Queue, EthernetRq>) {
    if (kChangesVlanStripping.get<bool>(call.input)) qp->context.strip_vlan = wanted.qp.strip_vlan;
    if (kChangesCounterSet.get<bool>(call.input)) qp->context.counter_set = wanted.qp.counter_set;
  }
  return ok;
}

template <class Queue>
CommandStatus query_queue(const Call& call) {
  const Queue* qp = find_queue<Queue>(call, call.number<Qpn>());
  if (qp == nullptr) return bad_resource;
  return call.answer(kLayoutOf<Queue>, kEthernetContextAt, {state_of(*qp), qp->context});
}

template <class Queue>
CommandStatus destroy_queue(const Call& call) {
  if (find_queue<Queue>(call, call.number<Qpn>()) == nullptr) return bad_resource;
  return destroy_work_queue(call);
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
      {C::modify_tis, "modify_tis", accept_unmodelled},
      {C::destroy_tis, "destroy_tis", destroy_tis},
      {C::create_rqt, "create_rqt", create_rqt},
      {C::modify_rqt, "modify_rqt", modify_rqt},
      {C::destroy_rqt, "destroy_rqt", destroy_rqt},
      {C::create_tir, "create_tir", create_tir},
      {C::modify_tir, "modify_tir", modify_tir},
      {C::destroy_tir, "destroy_tir", destroy_tir},
      {C::set_pp_rate_limit, "set_pp_rate_limit", set_rate},
      {C::create_sq, "create_sq", create_queue<EthernetSq>},
      {C::modify_sq, "modify_sq", modify_queue<EthernetSq>},
      {C::query_sq, "query_sq", query_queue<EthernetSq>},
      {C::destroy_sq, "destroy_sq", destroy_queue<EthernetSq>},
      {C::create_rq, "create_rq", create_queue<EthernetRq>},
      {C::modify_rq, "modify_rq", modify_queue<EthernetRq>},
      {C::query_rq, "query_rq", query_queue<EthernetRq>},
      {C::destroy_rq, "destroy_rq", destroy_queue<EthernetRq>},
  });
  return kRows;
}

}  // namespace hcasim::mlx5
