#include "model/queues/completions.hpp"

#include "model/device/device.hpp"

namespace hcasim {

Completions::Completions(Device& device)
    : device_(device),
      cycles_per_picosecond_(device.profile.core_clock_mhz / 1e6),
      own_writer_(make_cqe_writer(device.family, *this, this)) {}

void Completions::create(Cqn cqn, const CqContext& context, PageMap ring) {
  queues_.add(cqn, device_, cqn, context, std::move(ring));
  writer_->open(cqn, context);
}

void Completions::destroy(Cqn cqn) {
  writer_->close(cqn);
  queues_.remove(cqn);
}

void Completions::resize(Cqn cqn, const CqContext& context, PageMap ring) {
  Completion last;
  last.kind = CompletionKind::resize;
  complete(cqn, last);
  drain();
  CompletionQueue& queue = *find(cqn);
  queue.replace_ring(context, std::move(ring));
  writer_->resize(cqn, queue.context());
}

void Completions::complete(Cqn cqn, Completion& completion) {
  CompletionQueue* queue = find(cqn);
  if (queue == nullptr) return;
  // The QP may have been made, or reset, since the CQ failed.
  if (queue->broken()) return queue->fail_users();
  if (device_.profile.queue_checks) [[unlikely]] {
    queue->expect(completion.qpn, completion.wqe_index);
  }
  completion.timestamp =
      static_cast<uint64_t>(static_cast<double>(device_.now()) * cycles_per_picosecond_);
  if (!refused_.empty() || !writer_->accept(cqn, completion)) refused_.push({cqn, completion});
}

void Completions::complete_with_error(Cqn cqn, Completion& completion, const Reason& reason,
                                      std::vector<uint8_t> wqe) {
  const VendorCode code = find_vendor_code(device_.family.vendor_codes, reason);
  completion.syndrome = syndrome_of(reason);
  completion.vendor_error = code.vendor;
  completion.hardware_error = code.hardware;
  completion.hardware_error_type = code.hardware_type;
  completion.scattered = 0;
  const auto effect = completion.kind == CompletionKind::request
                          ? ReasonEvent::Effect::send_completion
                          : ReasonEvent::Effect::receive_completion;
  if (QueuePair* qp = device_.qps.find(completion.qpn)) {
    qp->count(count_of_error(completion.kind == CompletionKind::request, completion.syndrome));
  }
  device_.reporter.emit(
      ReasonEvent{effect, completion.qpn, completion.wqe_index, reason, std::move(wqe)});
  complete(cqn, completion);
}

void Completions::drain() {
  writer_->drain();
  device_.posted.drain();
}

void Completions::overrun(Cqn cqn) {
  CompletionQueue& queue = *find(cqn);
  ++device_.counts.of(Count::cq_overrun);
  queue.report_first_lost();
  queue.fail({Cause::cq_overrun, {raw(cqn), uint64_t{1} << queue.context().log_size}},
             Eqe::kCqOverrun);
}

void Completions::ready() {
  for (; !refused_.empty(); refused_.pop()) {
    const Refused& next = refused_.front();
    if (!find(next.cqn)->broken() && !writer_->accept(next.cqn, next.completion)) return;
  }
}

}  // namespace hcasim
