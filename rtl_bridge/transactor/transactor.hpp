#pragma once

#include <deque>
#include <memory>

#include "rtl_bridge/design/stand_in.hpp"
#include "rtl_bridge/transactor/channel_pins.hpp"

namespace hcasim::rtl::bench {

/// The user's bench, as all instances of its block share it.
struct Remote {
  int socket = -1;
  /// For `features_o`.
  uint16_t features = 0xffff;
  /// What it sends keeps its order across channels, as an event must behind its CQE.
  bool in_order = false;
  /// The instance that the bench's design plays now.
  const StandIn* playing = nullptr;
};

/// The block in a slot whose design runs in the user's simulator. To the slot it is pins, so the
/// slot's checks and scoreboard apply; to the bench it is transactions. It holds the model back at
/// each edge that lies past the bench's time.
class Transactor final : public StandIn {
 public:
  explicit Transactor(std::shared_ptr<Remote> remote) : remote_(std::move(remote)) {}

  void* add_port(const std::string& name, uint32_t width, bool is_input) override;
  uint32_t width_of(std::string_view name) const override;
  void eval(Time time) override;

 private:
  struct Waiting {
    Time due = 0;
    /// Among all that the bench has sent.
    uint64_t number = 0;
    Transaction transaction;
  };
  struct Lane {
    ChannelPins pins;
    /// To the bench: it has yet to take the last transaction.
    bool full = false;
    /// From the bench.
    std::deque<Waiting> waiting;
  };

  Pin pin(std::string_view name);
  void begin();
  Step exchange(Message message) const;
  void apply(Step step);
  void wait_for_bench(Time time);
  bool is_due(const Waiting& waiting, Time time) const;
  void answer(Time time);
  void transfer();
  void stay_out_of_it();

  std::shared_ptr<Remote> remote_;
  std::deque<std::array<uint64_t, Pin::kMaxWidth / 64>> storage_;
  std::vector<NamedPin> pins_;
  Pin clock_;
  Pin running_;
  Pin idle_;
  std::vector<Lane> lanes_;
  uint64_t sent_by_bench_ = 0;
  uint64_t taken_by_slot_ = 0;
  Time bench_time_ = 0;
  std::optional<Time> idle_since_;
  /// The last thing that the slot saw was an idle block, so the model may have run ahead.
  bool clock_stopped_ = false;
  Traffic traffic_;
};

}  // namespace hcasim::rtl::bench
