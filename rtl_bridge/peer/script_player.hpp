#pragma once

#include <deque>
#include <functional>

#include "rtl_bridge/peer/facts.hpp"
#include "rtl_bridge/peer/peer_ports.hpp"

namespace hcasim::rtl {

/// Carries out a mapping's actions on a block's pins, one after the other.
class ScriptPlayer {
 public:
  /// `send` gives the block a frame.
  ScriptPlayer(PeerPorts& ports, const Design& design,
               std::function<void(std::vector<uint8_t>)> send)
      : ports_(ports), design_(design), send_(std::move(send)) {}

  /// `on_start` is called when the turn of this script has come.
  void play(Occasion occasion, const Facts& facts, std::function<void()> on_start);

  bool busy() const { return !scripts_.empty(); }
  /// The block is being told of something that the next frame may need.
  bool holds_frames() const { return busy() && scripts_.front().occasion != Occasion::post_send; }
  /// The present action has a time limit of its own.
  bool waits() const {
    using enum Action::Kind;
    return action_ != nullptr && (action_->kind == wait || action_->kind == await_udp);
  }
  /// Once a cycle. No action starts or ends while a frame is going in.
  void drive(bool frame_under_way);
  /// Returns whether this frame of the block is the datagram that a script waits for.
  bool take(ConstBytes frame);

 private:
  struct Script {
    Occasion occasion;
    Facts facts;
    std::function<void()> on_start;
    Values values;
    size_t next = 0;
  };

  void start(const Action& action, const Script& script);
  bool has_ended();

  PeerPorts& ports_;
  const Design& design_;
  std::function<void(std::vector<uint8_t>)> send_;
  std::deque<Script> scripts_;
  const Action* action_ = nullptr;
  uint64_t value_ = 0;
  uint64_t cycles_ = 0;
};

}  // namespace hcasim::rtl
