#include <fmt/core.h>

#include "model/transport/requester.hpp"

namespace hcasim {

void Requester::retire() {
  while (!requests_.empty()) {
    const Request& request = requests_.front();
    if (request.failed) {
      if (!reach_failure()) return;
      Completion completion = completion_for(request);
      pop_request();
      qp_.complete_with_error(qp_.context.send_cq, completion, failure_, std::move(failed_wqe_));
      return owner_.request_failed();
    }
    if (!request.started || request.end() > acknowledged_) break;
    if (request.signaled) {
      Completion completion = completion_for(request);
      units_.completions.complete(qp_.context.send_cq, completion);
    }
    pop_request();
  }
  if (qp_.context.state == QpState::sq_draining && !has_started_requests())
    owner_.send_queue_drained();
  // What waited for a fence, for a read to finish or for its place in the order may go now.
  if (cursor_ < requests_.size() || rung()) ask_for_turn();
}

Completion Requester::completion_for(const Request& request) const {
  Completion completion;
  completion.qpn = qp_.number;
  completion.user_index = qp_.context.user_index;
  completion.wqe_index = request.wqe_index;
  completion.wqe_opcode = request.opcode;
  if (returns_data(request.operation)) completion.byte_count = request.length;
  return completion;
}

void Requester::pop_request() {
  const Request& request = requests_.front();
  if (checks_) [[unlikely]] {
    checks_->on_finish(request.wqe_index);
  }
  if (request.started && returns_data(request.operation)) --reads_outstanding_;
  // A late answer to the first attempt can complete a request whose retry has not left yet.
  if (request.first < resent_until_) [[unlikely]] {
    last_ticket_ = qp_.port.discard(*this, psn_of(request.end()));
  }
  requests_.pop();
  receiving_ = false;
  if (cursor_ == 0) {
    loaded_ = false;
  } else {
    --cursor_;
  }
}

void Requester::fail(Request& request, const Reason& reason) {
  request.failed = true;
  failure_ = reason;
  failed_wqe_.clear();
  failure_found_at_.reset();
  retire();
}

void Requester::fail_current(Request& request, const Reason& reason, Time found_at) {
  request.failed = true;
  failure_ = reason;
  const ConstBytes wqe = current_.buffer.bytes();
  failed_wqe_.assign(wqe.begin(), wqe.end());
  failure_found_at_ = found_at;
  retire();
}

bool Requester::reach_failure() {
  if (!failure_found_at_) return true;
  if (pause_.extend_to(*failure_found_at_)) return false;
  if (qp_.port.has_left(last_ticket_)) return true;
  qp_.port.report_departure(last_ticket_);
  return false;
}

void Requester::flush() {
  const auto flush_one = [this](const Request& request) {
    units_.timing.hold_completions_until(wqes_ready_);
    Completion completion = completion_for(request);
    qp_.complete_with_error(qp_.context.send_cq, completion, {Cause::flushed});
  };
  for (size_t i = 0; i < requests_.size(); ++i) flush_one(requests_[i]);
  forget_requests();
  for (SendQueue::Fetched fetched; take_wqe(fetched);) {
    time_wqe(fetched.blueflame);
    flush_one({.wqe_index = fetched.index, .opcode = current_.wqe.opcode});
  }
}

void Requester::halt() {
  halted_ = true;
  forget_requests();
}

void Requester::forget_requests() {
  qp_.port.discard(*this);
  last_ticket_ = 0;
  requests_.clear();
  cursor_ = 0;
  reads_outstanding_ = 0;
  loaded_ = receiving_ = waiting_for_receiver_ = false;
  acknowledged_ = next_ = assigned_ = sent_;
  retry_timer_.cancel();
  pause_.cancel();
}

bool Requester::is_under_way() const {
  if (waiting_for_receiver_ || halted_ || rung_too_early_) return false;
  return has_started_requests() ||
         (qp_.context.state == QpState::rts && (!requests_.empty() || rung()));
}

std::string Requester::pending_work() const {
  if (!has_started_requests()) {
    if (is_under_way()) return "a request is being fetched";
    if (requests_.empty() && !rung()) return {};
    if (qp_.context.state == QpState::rts && rung_too_early_)
      return "sends were posted before RTS, and wait for another doorbell";
    return fmt::format("sends are posted, but the QP is in state {}", name(qp_.context.state));
  }
  const Request& oldest = requests_.front();
  const char* awaited = waiting_for_receiver_ ? "the peer to post a receive" : "an acknowledgement";
  return fmt::format(
      "{} unfinished; the oldest ({}, WQE {}, PSN {:#x}) is waiting for {}",
      requests_.size() == 1 ? "1 request is" : fmt::format("{} requests are", requests_.size()),
      name(oldest.operation), oldest.wqe_index, raw(psn_of(acknowledged_)), awaited);
}

}  // namespace hcasim
