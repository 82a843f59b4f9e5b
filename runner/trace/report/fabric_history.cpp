#include "runner/trace/report/fabric_history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "model/wire/packet.hpp"
#include "runner/output/escape.hpp"
#include "runner/trace/report/nanoseconds.hpp"

namespace hcasim::runner {
namespace {

using Statistic = TimeSeries::Statistic;

constexpr size_t kMostStalls = 8;
/// With fewer, a rate would show only whether a packet happens to fall into the interval.
constexpr size_t kPacketsPerInterval = 8;
/// Packets that merely pass through a switch are in its queues too.
constexpr double kBusyQueueBytes = 3 * kMaxMtu;

/// The `most` entries of the highest rank, in the order of their keys, and the number of all that
/// have a rank above 0.
template <class Map, class Rank, class ToJson>
std::string largest_json(Map& all, size_t most, Rank rank, ToJson to_json) {
  std::vector<std::pair<double, typename Map::value_type*>> ranked;
  for (auto& entry : all) {
    if (const double value = rank(entry); value > 0) ranked.emplace_back(value, &entry);
  }
  const size_t count = ranked.size();
  std::ranges::sort(ranked, {},
                    [](const auto& each) { return std::pair(-each.first, each.second->first); });
  ranked.resize(std::min(count, most));
  std::ranges::sort(ranked, {}, [](const auto& each) { return each.second->first; });
  return fmt::format(R"({{"count":{},"series":{}}})", count,
                     json_list(ranked, [&](const auto& each) { return to_json(*each.second); }));
}

}  // namespace

void FabricHistory::on_event(const Event& event) {
  end_ = event.time;
  if (const auto* packet = std::get_if<PacketEvent>(&event.data)) {
    add_packet(event, *packet);
  } else if (const auto* queue = std::get_if<QueueEvent>(&event.data)) {
    queues_[{queue->port, queue->lane}].set(event.time, static_cast<double>(queue->bytes));
  } else if (const auto* pause = std::get_if<PauseEvent>(&event.data)) {
    pauses_[{pause->port, pause->lane}].set(event.time, pause->paused ? 1 : 0);
  } else if (const auto* why = std::get_if<ReasonEvent>(&event.data)) {
    const Cause cause = why->reason.cause;
    if (cause != Cause::pause_storm && cause != Cause::fabric_deadlock) return;
    if (stalls_.size() == kMostStalls) return;
    stalls_.push_back(fmt::format(R"({{"time":{},"text":{}}})", nanoseconds(event.time),
                                  json_string(subject_.names.sentence(event.node, *why))));
  }
}

void FabricHistory::add_packet(const Event& event, const PacketEvent& seen) {
  const Packet& packet = *seen.packet;
  const uint64_t destination = packet.route.destination;
  if (!seen.outbound) {
    if (!packet.route.multicast()) hosts_by_address_.try_emplace(destination, event.node);
    return;
  }
  // A packet that takes no time has turned round before the wire.
  if (packet.payload.empty() || seen.duration == 0) return;
  Flow& flow = flows_[{event.node, packet.sender}];
  if (flow.packets++ == 0) flow.destination = destination;
  if (flow.destination != destination) flow.destination.reset();
  const double bits = 8 * static_cast<double>(packet.payload.size());
  flow.series.add(event.time, event.time + seen.duration, bits / nanoseconds(seen.duration));
}

std::string FabricHistory::flow_name(Sender sender) const {
  const Names& names = subject_.names;
  const std::optional<uint64_t> address = flows_.at(sender).destination;
  const auto peer = address ? hosts_by_address_.find(*address) : hosts_by_address_.end();
  return fmt::format(
      "{}{}, QP {}", names.host(sender.first),
      peer == hosts_by_address_.end() ? "" : fmt::format(" to {}", names.host(peer->second)),
      names.qp(sender.first, sender.second));
}

std::string FabricHistory::lane_name(PortLane lane) const {
  const auto [port, number] = lane;
  std::string owner = name(port, subject_.names.hosts());
  if (number == 0) return owner;
  return fmt::format("{} {} {}", owner, subject_.link == LinkType::ethernet ? "priority" : "VL",
                     number);
}

std::string FabricHistory::json(size_t most) {
  for (auto* levels : {&queues_, &pauses_}) {
    for (auto& [lane, level] : *levels) level.set(end_, 0);
  }
  const auto integral = [](const auto& entry) { return entry.second.series.integral(); };
  const auto busy_peak = [&](const auto& entry) {
    const double peak = entry.second.series.peak();
    return peak > kBusyQueueBytes || pauses_.contains(entry.first) ? peak : 0;
  };
  const auto flow = [&](auto& entry) {
    entry.second.series.smooth(entry.second.packets / kPacketsPerInterval);
    return entry.second.series.json(flow_name(entry.first), Statistic::mean);
  };
  const auto lane = [&](Statistic statistic) {
    return [this, statistic](const auto& entry) {
      return entry.second.series.json(lane_name(entry.first), statistic);
    };
  };
  return fmt::format(R"({{"flows":{},"queues":{},"pauses":{},"stalls":{}}})",
                     largest_json(flows_, most, integral, flow),
                     largest_json(queues_, most, busy_peak, lane(Statistic::peak)),
                     largest_json(pauses_, most, integral, lane(Statistic::mean)),
                     json_list(stalls_, std::identity{}));
}

}  // namespace hcasim::runner
