#include "runner/steps/traffic/core.hpp"

#include <fmt/core.h>

#include <set>

#include "runner/engine/completion_text.hpp"

namespace hcasim::runner {
namespace {

/// Completions that perftest takes before it posts again.
constexpr uint32_t kPollBatch = 16;

}  // namespace

Core::Core(Tally& tally, Cq& cq)
    : tally_(tally),
      scheduler_(tally.run.testbed.scheduler()),
      cq_(cq),
      post_cost_(from_ns(tally.run.profile().host.post_ns)),
      doorbell_cost_(from_ns(tally.run.profile().host.doorbell_ns)),
      receive_cost_(from_ns(tally.run.profile().host.post_receive_ns)),
      poll_cost_(from_ns(tally.run.profile().host.poll_ns)),
      wake_cost_(from_ns(tally.run.profile().host.wake_ns)),
      timer_(scheduler_, Callback<>::to<&Core::act>(this)) {}

void Core::add(SendStream& stream) {
  if (std::exchange(by_qp_[raw(stream.qp.number)].sends, &stream) != nullptr) {
    refuse(stream.flow.place, stream.qp.title() + " sends in two flows at once");
  }
  stream.core = this;
  offer(stream);
}

void Core::add(const Qp& qp, ReceiveStream& stream, SendStream* answer) {
  Streams& streams = by_qp_[raw(qp.number)];
  streams.receives = &stream;
  streams.answer = answer;
}

void Core::start() {
  if (tally_.run.poll(cq_, polled_, tally_.place)) {
    refuse(tally_.place, cq_.title() + " holds a completion from an earlier step; poll it first");
  }
  uint64_t most = 0;
  std::set<const ReceiveStream*> counted{nullptr};
  for (const auto& [qpn, streams] : by_qp_) {
    if (streams.sends != nullptr) most += streams.sends->most_completions();
    if (counted.insert(streams.receives).second) most += streams.receives->most_completions();
  }
  if (most > static_cast<uint64_t>(cq_.handle->cqe)) {
    refuse(tally_.place, fmt::format("{} has {} entries, but may have to hold {}; raise its 'cqe'",
                                     cq_.title(), cq_.handle->cqe, most));
  }
  if (cq_.channel != nullptr)
    waiter_.emplace(tally_.run.testbed, cq_.channel, Callback<>::to<&Core::on_event>(this));
  free_at_ = scheduler_.elapsed();
  act_at(free_at_);
}

void Core::wake() {
  if (!timer_.pending()) act();
}

void Core::on_event() {
  if (!std::exchange(asleep_, false)) return;
  free_at_ = std::max(free_at_, scheduler_.elapsed() + wake_cost_);
  if (!timer_.pending()) act_at(free_at_);
}

void Core::act() {
  if (tally_.failure) return;
  // The adapter's own code lies further up the stack, and must run to its end.
  try {
    if (post_begun_) {
      SendStream& stream = *ready_.front();
      stream.post(*std::exchange(post_begun_, std::nullopt));
      free_at_ = scheduler_.elapsed() + doorbell_cost_;
      stream.queued = stream.can_post();
      if (!stream.queued) ready_.pop();
    }
    plan();
  } catch (const std::exception&) {
    tally_.failure = std::current_exception();
    scheduler_.stop();
  }
}

inline void Core::plan() {
  const Time now = scheduler_.elapsed();
  if (ready_.empty() && unpolled_ != 0 && !asleep_ && free_at_ <= now) poll();
  if (!ready_.empty()) {
    const SendStream& stream = *ready_.front();
    post_begun_ = std::max({now, free_at_, stream.not_before});
    return act_at(*post_begun_ + post_cost_ * stream.batch());
  }
  if (tally_.sends_due == 0 && tally_.receives_due == 0) return scheduler_.stop();
  if (asleep_) return;
  if (unpolled_ != 0) return act_at(free_at_);
  if (cq_.channel == nullptr) return;
  tally_.run.expect_errno(tally_.place, cq_, "ibv_req_notify_cq", 0,
                          ibv_req_notify_cq(cq_.handle, 0));
  asleep_ = true;
}

void Core::poll() {
  free_at_ = scheduler_.elapsed();
  for (uint32_t left = std::min(unpolled_, kPollBatch); left != 0; --left) {
    --unpolled_;
    if (!tally_.run.poll(cq_, polled_, tally_.place)) continue;
    free_at_ += poll_cost_;
    handle(polled_);
  }
  cq_.end_batch();
  tally_.finished = std::max(tally_.finished, free_at_);
  if (Progress* progress = tally_.run.hooks.progress) {
    progress->messages_left.store(tally_.sends_due, std::memory_order_relaxed);
  }
}

inline void Core::handle(const Polled& polled) {
  const ibv_wc& wc = polled.wc;
  const auto found = by_qp_.find(wc.qp_num);
  const Streams streams = found == by_qp_.end() ? Streams{} : found->second;
  const bool received = (wc.opcode & IBV_WC_RECV) != 0;
  if (wc.status != IBV_WC_SUCCESS ||
      (received ? streams.receives == nullptr : streams.sends == nullptr)) [[unlikely]] {
    throw Failure(tally_.place, "expected only the successful completions of this step, but " +
                                    describe_completion(tally_.run, cq_, polled));
  }
  if (!received) {
    streams.sends->complete(wc, free_at_);
    return offer(*streams.sends);
  }
  // A cable can duplicate a datagram.
  if (tally_.receives_due != 0) --tally_.receives_due;
  if (streams.receives->post()) free_at_ += receive_cost_;
  if (streams.answer == nullptr) return;
  streams.answer->answer_from(free_at_);
  if (streams.answer->core != this) streams.answer->core->wake();
}

}  // namespace hcasim::runner
