#pragma once

#include "runner/steps/flows/transfer.hpp"
#include "runner/steps/traffic/software.hpp"

namespace hcasim::runner {

/// A pair of RC QPs for each transfer, and a CQ, a buffer and a processor core on each host.
class Connections {
 public:
  /// Part of the set-up: it makes the QPs, and measures their round trips before time zero.
  Connections(Run& run, Place place, Transfers all, const QpAttributes& attributes);
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  /// Runs all transfers, and gives their times in the same order.
  std::vector<TransferTimes> run(std::optional<Time> within);

  const Transfers transfers;

 private:
  struct Connection {
    FlowSpec messages;
    Qp* qp = nullptr;
    TransferTimes times;
  };

  void connect(const QpAttributes& attributes);
  void measure_round_trips();
  /// Returns the time from the start of the post to the end of the poll.
  Time write_one_byte(Qp& qp);

  Run& run_;
  const Place place_;
  std::vector<Connection> connections_;
  std::map<NodeId, MemoryWalk> memory_;
};

}  // namespace hcasim::runner
