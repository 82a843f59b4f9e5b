#include <fmt/core.h>

#include "runner/config/verbs_names.hpp"
#include "runner/steps/traffic/core.hpp"

namespace hcasim::runner {
namespace {

using Mark = StageClock::Mark;

uint32_t packets_of(const Qp& qp, uint32_t length) {
  const uint32_t mtu = 128U << qp.attributes.mtu.value_or(IBV_MTU_1024);
  return qp.spec.type == IBV_QPT_UD || length == 0 ? 1 : divide_up(length, mtu);
}

}  // namespace

SendStream::SendStream(Tally& tally, const FlowSpec& stream_flow, Qp& stream_qp, const Qp& to,
                       Pace pace, MemoryWalk& local, MemoryWalk* remote)
    : flow(stream_flow),
      qp(stream_qp),
      tally_(tally),
      pace_(pace),
      local_(local),
      remote_(remote),
      depth_(pace == Pace::free || pace == Pace::held ? flow.depth.value_or(qp.spec.max_send_wr)
                                                      : 1),
      packets_(packets_of(qp, flow.length)),
      flags_(flow.is_inline ? IBV_SEND_INLINE : 0),
      opcode_name_(names::kSendOpcodes.name_of(flow.opcode)),
      sges_(size_t{flow.list} * flow.sges),
      allowed_(pace == Pace::free || pace == Pace::alone ? flow.count
                                                         : uint64_t{pace == Pace::ping}),
      until_signal_(flow.signal_every) {
  check();
  list_.assign(flow.list, first_request(to));
  for (size_t i = 0; i < list_.size(); ++i) {
    list_[i].sg_list = &sges_[i * flow.sges];
    list_[i].next = i + 1 < list_.size() ? &list_[i + 1] : nullptr;
    cut_into({list_[i].sg_list, flow.sges}, flow.length);
  }
  tally.sends_due += flow.count;
}

void SendStream::check() const {
  const auto at_most = [&](std::string_view key, uint32_t value, std::string_view limit,
                           uint32_t most) {
    if (value <= most) return;
    refuse(flow.place,
           fmt::format("{}: {} is more than {} of {}, {}", key, value, limit, qp.title(), most));
  };
  at_most("depth", depth_, "the max_send_wr",
          std::max(qp.spec.max_send_wr, qp.capacity.max_send_wr));
  at_most("sges", flow.sges, "the max_send_sge", qp.capacity.max_send_sge);
  at_most("list", flow.list, "the depth", depth_);
  at_most("signal_every", flow.signal_every, "the depth", depth_);
  if (qp.spec.sq_sig_all && flow.signal_every != 1) {
    refuse(flow.place, "signal_every: " + qp.title() + " has sq_sig_all");
  }
  if (flow.is_inline) {
    at_most("length", flow.length, "the max_inline_data", qp.capacity.max_inline_data);
  }
}

ibv_send_wr SendStream::first_request(const Qp& to) {
  ibv_send_wr request{.num_sge = flow.length == 0 ? 0 : static_cast<int>(flow.sges),
                      .opcode = flow.opcode};
  if (flow.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) request.wr.atomic.compare_add = 1;
  if (qp.spec.type != IBV_QPT_UD) return request;
  ibv_ah_attr address = address_of(qp.host, qp.attributes.path, to.destination(), flow.place);
  ah_.reset(ibv_create_ah(qp.handle->pd, &address));
  tally_.run.expect_errno(flow.place, qp, "ibv_create_ah", 0, errno_unless(ah_.get()));
  request.wr.ud = {ah_.get(), raw(to.number), to.qkey()};
  return request;
}

inline void SendStream::fill(ibv_send_wr& request, Time begun) {
  request.wr_id = posted_++;
  request.send_flags = flags_;
  if (--until_signal_ == 0 || posted_ == flow.count) {
    until_signal_ = flow.signal_every;
    request.send_flags |= IBV_SEND_SIGNALED;
    signalled_.push(begun);
    if (posted_ == flow.count && flow.last_length) {
      cut_into({request.sg_list, flow.sges}, *flow.last_length);
    }
  }
  point_at({request.sg_list, flow.sges}, local_.next());
  if (remote_ == nullptr) return;
  const MemoryWalk::Spot target = remote_->next();
  if (flow.is_atomic()) {
    request.wr.atomic.remote_addr = target.address;
    request.wr.atomic.rkey = target.rkey;
  } else {
    request.wr.rdma = {target.address, target.rkey};
  }
}

void SendStream::post(Time begun) {
  const std::span requests(list_.data(), batch());
  requests.back().next = nullptr;
  for (ibv_send_wr& request : requests) fill(request, begun);
  if (outgoing_ != nullptr) *outgoing_ = posted_;

  ibv_send_wr* bad = nullptr;
  if (const int error = ibv_post_send(qp.handle, requests.data(), &bad)) [[unlikely]] {
    tally_.run.expect_errno(flow.place, qp, "the post", 0, std::abs(error));
  }
  qp.sends_posted += requests.size();
  for (const ibv_send_wr& request : requests) {
    const uint32_t length =
        request.wr_id + 1 == flow.count ? flow.last_length.value_or(flow.length) : flow.length;
    tally_.run.announce(qp, {raw(qp.number), true, false, request.wr_id, opcode_name_, length});
  }
  record_post(begun, requests.size());
}

inline void SendStream::record_post(Time begun, uint32_t requests) {
  if (pace_ == Pace::ping || pace_ == Pace::alone) {
    const Time round = begun - std::exchange(last_begun_, begun);
    if (posted_ > 1) tally_.latencies.add(pace_ == Pace::ping ? round / 2 : round);
  }
  if (tally_.peak) tally_.peak->posted(begun, requests);
  if (tally_.stages == nullptr) return;
  tally_.stages->pass(Mark::begun, begun, requests);
  tally_.stages->pass(Mark::rung, tally_.run.now(), requests);
}

void SendStream::complete(const ibv_wc& wc, Time when) {
  if (signalled_.empty() || wc.wr_id < completed_ || wc.wr_id >= posted_) {
    throw Failure(tally_.place, fmt::format("{} completed wr_id {}, which this step did not signal",
                                            qp.title(), wc.wr_id));
  }
  const uint64_t messages = wc.wr_id + 1 - std::exchange(completed_, wc.wr_id + 1);
  const Time begun = signalled_.take();
  last_completion = when;
  tally_.sends_due -= messages;
  if (pace_ == Pace::free) tally_.latencies.add(when - begun);
  if (tally_.peak) tally_.peak->completed(when, messages);
  if (tally_.stages != nullptr && (pace_ == Pace::free || pace_ == Pace::alone)) {
    tally_.stages->pass(Mark::noticed, when, messages);
  }
}

void SendStream::answer_from(Time when) {
  allowed_ = std::min(allowed_ + 1, flow.count);
  not_before = when;
  if (tally_.stages != nullptr) tally_.stages->pass(Mark::noticed, when);
  core->offer(*this);
}

void SendStream::signal_in_memory(uint8_t& outgoing, uint8_t& incoming) {
  outgoing_ = &outgoing;
  incoming_ = &incoming;
  tally_.receives_due += flow.count;
}

void SendStream::start() {
  if (incoming_ != nullptr) *incoming_ = last_incoming_;
}

void SendStream::look_at_memory() {
  if (std::exchange(last_incoming_, *incoming_) == *incoming_) return;
  const Time when = tally_.run.now();
  --tally_.receives_due;
  tally_.finished = std::max(tally_.finished, when);
  answer_from(when);
  core->wake();
}

}  // namespace hcasim::runner
