#include "model/wire/frame.hpp"
#include "runner/steps/traffic/streams.hpp"

namespace hcasim::runner {

uint32_t ReceiveStream::room_for(const Qp& qp, const FlowSpec& flow) {
  return std::max<uint32_t>(1, flow.length + (qp.spec.type == IBV_QPT_UD ? kGrhSize : 0));
}

ReceiveStream::ReceiveStream(Tally& tally, const Qp& qp, const FlowSpec& flow, MemoryWalk& memory)
    : tally_(tally),
      qp_(qp),
      memory_(memory),
      length_(room_for(qp, flow)),
      depth_(std::min(flow.receive_depth.value_or(~0U),
                      qp.srq != nullptr ? qp.srq->spec.max_wr : qp.spec.max_recv_wr)),
      sges_(std::clamp(qp.srq != nullptr ? qp.srq->spec.max_sge : qp.spec.max_recv_sge, 1U,
                       flow.sges)) {
  cut_into(sges_, length_);
}

void ReceiveStream::expect(const Qp& qp, const FlowSpec& flow) {
  if (room_for(qp, flow) > length_) {
    refuse(flow.place, "of the flows to one receive queue, put the longest messages first");
  }
  owed_ += flow.count;
  tally_.receives_due += flow.count;
}

void ReceiveStream::fill_queue() {
  while (posted_ < depth_ && post()) {
  }
}

bool ReceiveStream::post() {
  if (posted_ == owed_) return false;
  point_at(sges_, memory_.next());
  ibv_recv_wr request{posted_, nullptr, sges_.data(), static_cast<int>(sges_.size())};
  ibv_recv_wr* bad = nullptr;
  const Srq* srq = qp_.srq;
  const int error = srq != nullptr ? ibv_post_srq_recv(srq->handle, &request, &bad)
                                   : ibv_post_recv(qp_.handle, &request, &bad);
  const Object& queue = srq != nullptr ? static_cast<const Object&>(*srq) : qp_;
  if (error != 0) [[unlikely]] {
    // Full, with receives from an earlier step. They serve as well.
    if (std::abs(error) == ENOMEM || error == -1) return false;
    tally_.run.expect_errno(tally_.place, queue, "the post", 0, std::abs(error));
  }
  tally_.run.announce(queue, {srq != nullptr ? raw(srq->number) : raw(qp_.number), false,
                              srq != nullptr, posted_++, "recv", length_});
  return true;
}

}  // namespace hcasim::runner
