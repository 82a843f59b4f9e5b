#pragma once

#include "runner/trace/base/request_tracker.hpp"
#include "runner/trace/report/event_sample.hpp"
#include "runner/trace/report/fabric_history.hpp"
#include "runner/trace/text/event_text.hpp"
#include "runner/trace/text/kinds.hpp"

namespace hcasim::runner {

/// Gathers what the report shows of one run. Its sums cover every event; its lists are bounded.
class RunSummary : public Recorder {
 public:
  /// It lists about `most_events` events.
  RunSummary(const Subject& subject, LineKinds kinds, size_t most_events);

  EventKinds wanted() const override {
    return RequestTracker::kKinds | FabricHistory::kKinds | kEventKinds<ReasonEvent> |
           kinds_.events();
  }
  void on_event(const Event& event) override;
  void finish() override { tracker_.finish(); }

  /// An object for page/page.js. Call it once, after `finish`.
  std::string json();

 private:
  struct Totals {
    uint64_t count = 0;
    std::array<double, kLegNames.size()> legs{};
  };
  struct ReasonGroup {
    uint64_t count = 0;
    /// The ordinal and the line of the first.
    uint64_t first = 0;
    std::string line;
  };

  void add_request(const TrackedRequest& request);
  std::string request_json(const TrackedRequest& request) const;

  Subject subject_;
  LineKinds kinds_;
  EventText text_;
  RequestTracker tracker_;
  EventSample sample_;
  FabricHistory fabric_;
  size_t most_requests_;
  size_t most_series_;
  std::array<uint64_t, kLineKindNames.size()> counts_{};
  /// By opcode.
  std::map<std::string, Totals> totals_;
  std::vector<std::string> first_requests_;
  /// Of those that follow `first_requests_`.
  std::multimap<Time, TrackedRequest> slowest_requests_;
  std::map<std::tuple<NodeId, Cause, ReasonEvent::Effect>, ReasonGroup> reasons_;
};

}  // namespace hcasim::runner
