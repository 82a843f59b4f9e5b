#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "runner/faults/tally.hpp"

namespace hcasim::runner {

/// One injection of a packet fault.
struct FaultRule {
  struct Packets {
    uint64_t all = 0;
    /// Of a type that the fault names.
    uint64_t matching = 0;
  };
  enum class Stage : uint8_t { before_start, started, over };

  void use_a_hit() {
    if (--hits_left == 0) stage = Stage::over;
  }

  FaultTally& tally;
  /// Rules draw their random numbers in the order in which they were injected.
  uint64_t serial;
  uint64_t hits_left;
  Stage stage = Stage::before_start;
  /// What the watch had seen when the tally was last brought up to date.
  Packets credited;
};

/// The faults that look at the same packets. It counts those once for all of them, so a fault costs
/// nothing while it waits for its time or for its nth packet.
class FaultWatch {
 public:
  void add(FaultTally& tally, uint64_t serial, Time start);
  /// Counts a packet, and adds the rules that may hit it to `due`.
  void pass(Time now, bool matches, std::vector<FaultRule*>& due);
  /// Lets go of the rules that are over, and counts the others.
  size_t prune(Time now);
  void update_tallies();

 private:
  using Rule = std::shared_ptr<FaultRule>;

  void start_and_end(Time now);
  void credit(FaultRule& rule) const;

  FaultRule::Packets seen_;
  /// By the time at which each starts or, once it has, ends.
  std::multimap<Time, Rule> timeline_;
  /// By the count of matching packets that includes their nth.
  std::multimap<uint64_t, Rule> counting_;
  std::vector<Rule> firing_;
  /// How many packets had passed before each fault was first injected.
  std::unordered_map<FaultTally*, uint64_t> missed_;
};

}  // namespace hcasim::runner
