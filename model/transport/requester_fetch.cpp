#include "model/transport/requester.hpp"

namespace hcasim {

void Requester::open_in_block() {
  source_ = shared_.block->open(
      {qp_.context, rules(),
       [this](uint64_t position, Bytes bytes) { return queue_.read_ring(position, bytes); },
       [this](Bytes bytes) { return queue_.read_record(bytes); },
       [this] { return qp_.flushes_sends() ? flush() : ask_for_turn(); }});
}

bool Requester::take_wqe(SendQueue::Fetched& fetched) {
  if (source_) [[unlikely]] {
    return source_->fetch(current_.buffer, fetched, current_.wqe);
  }
  if (!queue_.fetch(current_.buffer, fetched)) return false;
  if (const Fault fault = decode(current_); fault && !fetched.fault) fetched.fault = fault;
  return true;
}

WqeRules Requester::rules() const {
  const QpContext& context = qp_.context;
  return {context.service,    context.link, context.signed_wqes,
          context.privileged, context.role, qp_.number};
}

Fault Requester::decode(Loaded& loaded) const {
  return units_.profile.family->decode_send(loaded.buffer.bytes(), rules(), loaded.wqe);
}

}  // namespace hcasim
