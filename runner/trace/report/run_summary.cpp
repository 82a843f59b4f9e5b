#include "runner/trace/report/run_summary.hpp"

#include <fmt/format.h>

#include "runner/output/escape.hpp"
#include "runner/trace/report/nanoseconds.hpp"

namespace hcasim::runner {
namespace {

constexpr size_t kEventsPerListedRequest = 10;
constexpr size_t kSlowestRequests = 20;
constexpr size_t kEventsPerSeries = 100;
constexpr size_t kMostSeries = 64;

}  // namespace

RunSummary::RunSummary(const Subject& subject, LineKinds kinds, size_t most_events)
    : subject_(subject),
      kinds_(kinds),
      text_(subject),
      tracker_(subject.family.cqe, [this](const TrackedRequest& done) { add_request(done); }),
      sample_(most_events),
      fabric_(subject),
      most_requests_(most_events / kEventsPerListedRequest),
      most_series_(std::min(most_events / kEventsPerSeries, kMostSeries)) {}

void RunSummary::on_event(const Event& event) {
  tracker_.on_event(event);
  fabric_.on_event(event);
  const auto* why = std::get_if<ReasonEvent>(&event.data);
  if (why == nullptr && !kinds_.selects(event)) return;
  ++counts_[raw(kind_of(event))];
  const std::string_view line = text_.line(event);
  bool is_news = false;
  if (why != nullptr) {
    ReasonGroup& group = reasons_[{event.node, why->reason.cause, why->effect}];
    is_news = group.count++ == 0;
    if (is_news) group = {1, sample_.count(), std::string(line)};
  }
  sample_.add(line, is_news);
}

void RunSummary::add_request(const TrackedRequest& request) {
  Totals& totals = totals_[request.opcode];
  ++totals.count;
  Time duration = 0;
  request.for_each_leg([&](size_t leg, Time from, Time to) {
    totals.legs[leg] += nanoseconds(to - from);
    duration += to - from;
  });
  if (first_requests_.size() < most_requests_) {
    first_requests_.push_back(request_json(request));
  } else if (slowest_requests_.size() < std::min(kSlowestRequests, most_requests_)) {
    slowest_requests_.emplace(duration, request);
  } else if (!slowest_requests_.empty() && duration > slowest_requests_.begin()->first) {
    slowest_requests_.erase(slowest_requests_.begin());
    slowest_requests_.emplace(duration, request);
  }
}

std::string RunSummary::request_json(const TrackedRequest& request) const {
  std::array<double, kLegNames.size()> legs{};
  request.for_each_leg([&](size_t leg, Time from, Time to) { legs[leg] = nanoseconds(to - from); });
  // A wr_id has more bits than a number in JavaScript.
  return fmt::format(
      R"({{"host":{},"qp":{},"op":"{}","wr_id":"{}","bytes":{},"failed":{},"start":{},"legs":[{}]}})",
      request.node, json_string(subject_.names.qp(request.node, request.qpn)), request.opcode,
      request.wr_id ? fmt::to_string(*request.wr_id) : "", request.length, request.failed,
      nanoseconds(request.start), fmt::join(legs, ","));
}

std::string RunSummary::json() {
  for (const auto& [duration, request] : slowest_requests_) {
    first_requests_.push_back(request_json(request));
  }
  const auto event = [](const EventSample::Kept& kept) {
    return fmt::format("[{},{}]", kept.ordinal, json_string(kept.text));
  };
  const auto total = [](const auto& entry) {
    return fmt::format(R"({{"op":"{}","count":{},"legs":[{}]}})", entry.first, entry.second.count,
                       fmt::join(entry.second.legs, ","));
  };
  const auto reason = [](const auto& entry) {
    return fmt::format(R"({{"count":{},"first":{},"line":{}}})", entry.second.count,
                       entry.second.first, json_string(entry.second.line));
  };
  return fmt::format(
      R"({{"family":"{}","link":"{}","hosts":{},"counts":[{}],"totals":{},"requests":{},)"
      R"("reasons":{},"events":{},"fabric":{}}})",
      subject_.family.name, subject_.link == LinkType::ethernet ? "Ethernet" : "InfiniBand",
      json_list(subject_.names.hosts(), json_string), fmt::join(counts_, ","),
      json_list(totals_, total), json_list(first_requests_, std::identity{}),
      json_list(reasons_, reason), json_list(sample_.finish(), event), fabric_.json(most_series_));
}

}  // namespace hcasim::runner
