#pragma once

#include <random>

#include "rtl_bridge/harness/block.hpp"

// Valid/ready channels. In each cycle the harness calls `drive` on all of them, lets the block
// answer, and calls `sample` just before the clock rises.
namespace hcasim::rtl {

/// The value of a pin of any width.
std::string hex_number(ConstBytes lanes);

/// Decides for how many cycles each transfer is held up.
class BackPressure {
 public:
  BackPressure(uint32_t percent, uint64_t seed) : percent_(percent), random_(seed) {}
  uint32_t draw() { return percent_ == 0 ? 0 : draw_at_random(); }

 private:
  uint32_t draw_at_random();

  uint32_t percent_;
  std::mt19937_64 random_;
};

class Source;
class Sink;

/// How one instance of a block is exercised.
struct Stimulus {
  uint64_t seed = 1;
  /// The share of transfers that are held up.
  uint32_t backpressure_percent = 0;
  /// An FST file, or empty.
  std::string waves;
};

/// The ports that every slot has. Each slot's own derive from this.
struct Ports : Block {
  Ports(const Design& design, const Stimulus& stimulus);

  uint8_t& clock;
  // In the order of the design's choice.
  std::vector<Pin> other_clocks;
  std::vector<Pin> resets;
  const bool has_idle;
  /// Without `idle_o` the harness sets it.
  uint8_t assumed_idle = 0;
  const uint8_t& idle;
  BackPressure pressure;
  std::vector<Source*> sources;
  std::vector<Sink*> sinks;
};

/// A channel into the block: `prefix`valid_i and `prefix`ready_o.
class Source {
 public:
  Source(Ports& ports, std::string prefix);
  Source(const Source&) = delete;

  const std::string& prefix() const { return prefix_; }
  /// The payload's pins must stay as they are while this holds.
  bool pending() const { return pending_; }
  /// The payload is on its pins.
  void offer() {
    pending_ = true;
    delay_ = pressure_.draw();
  }

  void drive() {
    valid_ = pending_ && delay_ == 0;
    if (delay_ != 0) --delay_;
  }
  /// Returns whether there was a transfer.
  bool sample() {
    if (valid_ == 0 || ready_ == 0) return false;
    pending_ = false;
    return true;
  }

  /// Not so for answers from memory: a block in a loop could ask for them for ever.
  bool is_progress = true;

 private:
  uint8_t& valid_;
  const uint8_t& ready_;
  BackPressure& pressure_;
  bool pending_ = false;
  uint32_t delay_ = 0;
  std::string prefix_;
};

/// A channel out of the block: `prefix`valid_o and `prefix`ready_i. It checks that an offer is
/// neither withdrawn nor changed.
class Sink {
 public:
  Sink(Ports& ports, std::string prefix);
  Sink(const Sink&) = delete;

  /// An output that is part of the payload.
  Pin carries(std::string name, uint32_t width = 1);

  const std::string& prefix() const { return prefix_; }
  bool valid() const { return valid_ != 0; }
  bool transferred() const { return (valid_ & ready_) != 0; }
  /// Keeps ready low while there is no room behind the channel.
  void set_blocked(bool blocked) { blocked_ = blocked; }

  void drive() { ready_ = !blocked_ && delay_ == 0; }
  void sample() {
    if (waiting_) check_held();
    if (valid_ == 0) return;
    if (ready_ == 0) return hold();
    waiting_ = false;
    delay_ = ports_.pressure.draw();
  }

 private:
  struct Part {
    std::string name;
    Pin pin;
    std::vector<uint8_t> held;
  };

  void hold();
  void check_held() const;

  const uint8_t& valid_;
  uint8_t& ready_;
  Ports& ports_;
  bool blocked_ = false;
  bool waiting_ = false;
  /// Counts down only while valid is high, which exposes a block whose valid waits for ready.
  uint32_t delay_;
  std::string prefix_;
  std::vector<Part> payload_;
};

}  // namespace hcasim::rtl
