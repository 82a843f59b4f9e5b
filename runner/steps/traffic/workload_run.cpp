#include "runner/steps/traffic/workload.hpp"

namespace hcasim::runner {
namespace {

struct Volume {
  double bits = 0;
  Time end = 0;

  double gbps(Time start) const { return bits * kNanosecond / static_cast<double>(end - start); }
};

}  // namespace

Figures Workload::run() {
  const Time start = run_.now();
  // UC and UD may lose messages.
  software_.run(step_.within, !step_.ping_pong);
  return figures(start);
}

Figures Workload::figures(Time start) const {
  double messages = 0;
  double packets = 0;
  // On UC and UD a send completes when it leaves, so the last receive can come well after it.
  Volume all{.end = software_.tally.finished};
  std::unordered_map<const FlowSpec*, Volume> by_flow;
  for (const SendStream& stream : software_.sends) {
    const auto count = static_cast<double>(stream.flow.count);
    messages += count;
    packets += static_cast<double>(stream.data_packets());
    for (Volume* volume : {&all, &by_flow[&stream.flow]}) {
      volume->bits += count * stream.flow.length * 8;
      volume->end = std::max(volume->end, stream.last_completion);
    }
  }
  Figures figures{{"messages", messages}, {"data_packets", packets}};
  if (!step_.ping_pong) {
    const double peak = software_.tally.peak ? all.bits / messages * kNanosecond /
                                                   software_.tally.peak->picoseconds_per_message()
                                             : 0;
    std::vector<double> rates;
    for (const auto& [flow, volume] : by_flow) rates.push_back(volume.gbps(start));
    figures.insert(figures.end(), {{"bw_gbps", all.gbps(start)},
                                   {"bw_peak_gbps", peak},
                                   {"msg_rate_mpps",
                                    messages * kMicrosecond / static_cast<double>(all.end - start)},
                                   {"flow_min_gbps", std::ranges::min(rates)},
                                   {"flow_max_gbps", std::ranges::max(rates)},
                                   {"lost", static_cast<double>(software_.tally.receives_due)}});
  }
  software_.tally.latencies.report(step_.drop_slowest, figures);
  if (software_.tally.stages != nullptr) software_.tally.stages->report(figures);
  return figures;
}

}  // namespace hcasim::runner
