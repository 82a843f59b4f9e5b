#include "driver_shim/drivers/mlx5_raw_qp.hpp"

#include "driver_shim/os/errno_error.hpp"

namespace hcasim::shim {

using namespace mlx5;

Mlx5RawQp::Mlx5RawQp(Commands& commands, const QpContext& context, const RawQpParts& parts)
    : commands_(commands), context_(context) {
  try {
    create(parts);
  } catch (...) {
    destroy();
    throw;
  }
}

void Mlx5RawQp::create(const RawQpParts& parts) {
  const Tdn domain = context_.transport_domain;
  if (parts.send_ring != nullptr) {
    Message tis = command(Command::create_tis, 0, kCreateTisSize);
    pack(tis_layout, domain, Bytes(tis).subspan(kEthernetContextAt));
    tis_ = commands_.create<uint32_t>(tis);
    sq_.number =
        commands_.create<Qpn>(command(Command::create_sq, sq_layout, kEthernetContextAt,
                                      {.qp = context_, .tis = Tisn{*tis_}}, parts.send_ring));
  }
  if (parts.ring != nullptr) {
    rq_.number = commands_.create<Qpn>(
        command(Command::create_rq, rq_layout, kEthernetContextAt, {.qp = context_}, parts.ring));
  }
  if (parts.ring != nullptr || parts.queue_table) {
    TirContext tir{rq_.number.value_or(Qpn{}), domain, parts.own_unicast, parts.own_multicast};
    if (parts.queue_table) tir.table = Rqtn{*parts.queue_table};
    tir.hash = parts.hash;
    tir_ = commands_.create<uint32_t>(
        command(Command::create_tir, tir_layout, kEthernetContextAt, tir, nullptr));
  }
}

/// The RQ is ready from INIT on, so libmlx5 hides posted receives from it until RTR.
void Mlx5RawQp::modify(const QpChange& change, Mlx5RateTable& rates) {
  using enum WorkQueueState;
  switch (change.transition) {
    case Transition::reset_to_init: move(rq_, ready); break;
    case Transition::init_to_init:
    case Transition::init_to_rtr: break;
    case Transition::rtr_to_rts:
    case Transition::rts_to_rts:
      if (change.rate_limit && sq_.number) {
        Mlx5RateTable::Index rate = rates.take(*change.rate_limit);
        move(sq_, ready, rate ? *rate : 0);
        rate_ = std::move(rate);
      } else {
        move(sq_, ready);
      }
      break;
    case Transition::to_error:
    case Transition::to_reset:
      for (Queue* queue : {&rq_, &sq_})
        move(*queue, change.transition == Transition::to_error ? error : reset);
      rate_.reset();
      break;
    default: fail(EINVAL);
  }
  context_.state = change.context.state;
}

QpContext Mlx5RawQp::query() {
  QpContext now = context_;
  const bool sends_failed = has_failed(sq_);
  if (has_failed(rq_)) {
    now.state = QpState::error;
  } else if (sends_failed && rq_.number) {
    now.state = QpState::sq_error;
  }
  return now;
}

void Mlx5RawQp::destroy() {
  const auto destroy_part = [this](Command opcode, auto& number) {
    if (number) commands_.run(command(opcode, *number));
    number.reset();
  };
  destroy_part(Command::destroy_tir, tir_);
  destroy_part(Command::destroy_rq, rq_.number);
  destroy_part(Command::destroy_sq, sq_.number);
  destroy_part(Command::destroy_tis, tis_);
}

void Mlx5RawQp::move(Queue& queue, WorkQueueState state, std::optional<uint16_t> rate_index) {
  if (!queue.number) return;
  Message input =
      command(queue.modify, queue.layout, kEthernetContextAt,
              {.state = state, .rate_index = rate_index.value_or(0)}, nullptr, *queue.number);
  kPresentState.set(input, queue.state);
  kChangesRate.set(input, rate_index.has_value());
  commands_.run(input);
  queue.state = state;
}

bool Mlx5RawQp::has_failed(Queue& queue) {
  if (!queue.number) return false;
  WorkQueueContext now;
  commands_.query(command(queue.query, *queue.number), queue.layout, kEthernetContextAt, now);
  queue.state = now.state;
  return now.state == WorkQueueState::error;
}

}  // namespace hcasim::shim
