#pragma once

#include "model/device/port.hpp"

namespace hcasim {

/// Gives the QPs that have something to send a packet each in turn, while the port has room.
class Arbiter {
 public:
  /// A QP's requester, or its responder.
  class Sender {
   public:
    explicit Sender(Arbiter& arbiter) : arbiter_(arbiter) {}
    Sender(const Sender&) = delete;
    Sender& operator=(const Sender&) = delete;
    virtual ~Sender() {
      if (waiting_) arbiter_.withdraw(this);
    }

   protected:
    void ask_for_turn() {
      arbiter_.enlist(this);
      arbiter_.serve();
    }

   private:
    friend class Arbiter;
    /// Does one packet's worth of work. Returns whether it wants another turn.
    virtual bool take_turn() = 0;

    Arbiter& arbiter_;
    bool waiting_ = false;
  };

  explicit Arbiter(const Port& port) : port_(port) {}

  /// Whose turn it is when the port has room; null if none waits.
  const Sender* next() const { return senders_.empty() ? nullptr : senders_.front(); }

  void serve() {
    if (std::exchange(serving_, true)) return;
    while (!senders_.empty() && port_.has_room()) {
      Sender* sender = senders_.take();
      sender->waiting_ = false;
      if (sender->take_turn()) enlist(sender);
    }
    serving_ = false;
  }

 private:
  void enlist(Sender* sender) {
    if (!std::exchange(sender->waiting_, true)) senders_.push(sender);
  }
  void withdraw(const Sender* leaving) {
    for (size_t left = senders_.size(); left != 0; --left) {
      if (Sender* sender = senders_.take(); sender != leaving) senders_.push(sender);
    }
  }

  const Port& port_;
  Fifo<Sender*> senders_;
  bool serving_ = false;
};

}  // namespace hcasim
