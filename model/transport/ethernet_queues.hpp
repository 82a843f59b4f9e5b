#pragma once

#include "model/transport/inbox.hpp"
#include "model/transport/sending_queue.hpp"

// mlx5 makes a raw Ethernet QP of two queues, each with a number and a state of its own.
namespace hcasim {

/// Their three states. Events tell of them as of a QP's.
template <class Base>
class EthernetQueue : public Base {
 public:
  void reset() {
    this->enter(QpState::reset);
    renew();
  }
  /// From the reset state.
  void make_ready() {
    for (const QpState state : {QpState::init, QpState::rtr, QpState::rts}) this->enter(state);
  }
  void make_fail() {
    if (this->context.state == QpState::reset) this->enter(QpState::init);
    this->fail_on_request();
  }

 protected:
  using Base::Base;

 private:
  virtual void renew() = 0;
};

class EthernetSq final : public EthernetQueue<SendingQueue> {
 public:
  EthernetSq(Plan plan, Requester::Shared& shared) : EthernetQueue(std::move(plan), shared) {}

  void pace(RateLimit limit) {
    need_limiter().pace(limit.kbps / 1e6, limit.burst_bytes);
    requester_->follow_new_rate();
  }

 private:
  void renew() override { renew_requester(); }
  void send_queue_drained() override {}
};

class EthernetRq final : public EthernetQueue<WorkQueue> {
 public:
  explicit EthernetRq(Plan plan) : EthernetQueue(std::move(plan)) { renew(); }

  void receive_frame(const Packet& frame, const FrameStatus& status) override {
    if (admit_frame()) inbox_->receive_frame(frame, status);
  }
  void halt() override { inbox_->halt(); }
  void add_pending_work(std::vector<PendingWork>& pending) override {
    add_pending(pending, inbox_->pending_work());
  }

 private:
  void renew() override { inbox_.emplace(*this, &pages_); }
  void flush() override { inbox_->flush(); }

  std::optional<Inbox> inbox_;
};

}  // namespace hcasim
