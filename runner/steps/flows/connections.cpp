#include "runner/steps/flows/connections.hpp"

#include <fmt/core.h>

#include <numeric>

#include "model/link/lane_scheduler.hpp"
#include "model/wire/packet.hpp"

namespace hcasim::runner {
namespace {

/// A longer transfer is cut into messages, so that each host needs only one small buffer.
constexpr uint64_t kLongestMessage = 1 << 20;
/// Enough to fill any link, and so few that posting them hardly holds up the host's other flows.
constexpr uint64_t kMessagesInFlight = 8;
constexpr uint32_t kRingReceives = 64;

FlowSpec messages_of(const Transfer& transfer, Place place) {
  FlowSpec spec{.place = place, .opcode = IBV_WR_RDMA_WRITE};
  const uint64_t chunk = transfer.bytes / transfer.chunks;
  const uint64_t in_chunk = divide_up(chunk, kLongestMessage);
  spec.count = in_chunk * transfer.chunks;
  spec.depth = std::min(spec.count, kMessagesInFlight);
  if (transfer.chunks == 1) {
    spec.length = std::min(chunk, kLongestMessage);
    spec.last_length = chunk - (spec.count - 1) * kLongestMessage;
  } else {
    // The next host must hear of each message, to pass it on.
    spec.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
    spec.length = divide_up(chunk, in_chunk);
  }
  return spec;
}

/// As far as it decides a packet's size and lane.
Route route_of(const Qp& qp) {
  const AdapterProfile& profile = qp.host.profile();
  const PathSpec& path = qp.attributes.path;
  Route route{.link = qp.host.testbed.spec().link};
  route.sl = path.sl.value_or(0);
  route.traffic_class = path.traffic_class.value_or(0);
  if (route.link == LinkType::ethernet) {
    constexpr std::array kByVersion{Network::grh, Network::ipv4, Network::ipv6};
    route.network = kByVersion[raw(
        path.roce.value_or(profile.roce_v2 ? RoceVersion::v2_ipv4 : RoceVersion::v1))];
    if (path.vlan.value_or(0) != 0) route.vlan_tag = *path.vlan | route.sl << kVlanPriorityShift;
  } else if (path.grh.value_or(false)) {
    route.network = Network::grh;
  }
  return route;
}

void require_priority(const Qp& qp, Lane priority, Place place) {
  const LinkProfile& link = qp.host.profile().link;
  if (!link.has_lanes() || LaneScheduler(link).lane_of(route_of(qp)) == priority) return;
  refuse(place, fmt::format("nothing in a flow's frames would carry its priority {}: RoCE v1 and "
                            "link.trust=pcp need a VLAN; give one under 'qp' in a scenario",
                            priority));
}

Time time_on_wire(const Qp& qp, const FlowSpec& messages) {
  Packet headers{.route = route_of(qp)};
  headers.transport.type = PacketType::write_middle;
  const auto cable_of = [&](const Qp& end) {
    return end.host.profile().link.host_cable(headers.route.link, end.host.node);
  };
  const uint32_t mtu = 128U << qp.attributes.mtu.value_or(IBV_MTU_1024);
  const Rate rate = std::ranges::min(cable_of(qp), cable_of(*qp.peer), {}, &Cable::gbps).rate;
  const auto time_of = [&](uint32_t length) {
    return rate.time_for(length + uint64_t{divide_up(length, mtu)} * headers.wire_bytes());
  };
  return (messages.count - 1) * time_of(messages.length) +
         time_of(messages.last_length.value_or(messages.length)) - time_of(1);
}

/// Lets each stream post when its transfer starts.
class Starter {
 public:
  Starter(Run& run, const Transfers& transfers, std::deque<SendStream>& streams)
      : run_(run),
        transfers_(transfers),
        streams_(streams),
        order_(transfers.size()),
        timer_(run.testbed.scheduler(), Callback<>::to<&Starter::start_next>(this)) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {},
                      [&](size_t index) { return std::pair(transfers[index].start, index); });
    wait_for_next();
  }

 private:
  void wait_for_next() {
    if (started_ != order_.size()) timer_.set(zero_ + transfers_[order_[started_]].start);
  }
  void start_next() {
    const size_t index = order_[started_++];
    SendStream& stream = streams_[index];
    for (uint64_t left = stream.flow.count / transfers_[index].chunks; left != 0; --left) {
      stream.answer_from(run_.now());
    }
    stream.core->wake();
    wait_for_next();
  }

  Run& run_;
  const Transfers& transfers_;
  std::deque<SendStream>& streams_;
  const Time zero_ = run_.testbed.scheduler().now();
  std::vector<size_t> order_;
  size_t started_ = 0;
  Timer timer_;
};

}  // namespace

Connections::Connections(Run& run, Place place, Transfers all, const QpAttributes& attributes)
    : transfers(std::move(all)), run_(run), place_(place) {
  for (const Transfer& transfer : transfers) connections_.push_back({messages_of(transfer, place)});
  connect(attributes);
  measure_round_trips();
}

void Connections::connect(const QpAttributes& attributes) {
  Objects& objects = run_.objects;
  std::map<NodeId, uint32_t> entries;
  uint32_t longest = 0;
  for (size_t index = 0; index < transfers.size(); ++index) {
    const FlowSpec& messages = connections_[index].messages;
    entries[transfers[index].from] += *messages.depth + 1;
    entries[transfers[index].to] += messages.takes_receive() ? kRingReceives : 0;
    longest = std::max(longest, messages.length);
  }
  ImpliedMemory buffers(objects);
  std::map<NodeId, Cq*> cqs;
  for (const auto& [node, count] : entries) {
    cqs[node] = &objects.scratch_cq(objects.hosts.at(node), std::max(count, 1U), place_);
    memory_.try_emplace(node, buffers.of(*cqs[node], {}, 1, longest, place_), longest, place_);
  }
  buffers.fill();

  for (size_t index = 0; index < transfers.size(); ++index) {
    const Transfer& transfer = transfers[index];
    Connection& connection = connections_[index];
    QpSpec spec{{.place = place_}};
    spec.max_send_wr = *connection.messages.depth;
    spec.max_recv_wr = connection.messages.takes_receive() ? kRingReceives : 1;
    spec.max_send_sge = spec.max_recv_sge = 1;
    spec.max_inline_data = 0;
    spec.attributes = attributes;
    if (PathSpec& path = spec.attributes.path; transfer.priority) {
      path.sl = transfer.priority;
      path.traffic_class = *transfer.priority << 5 | (path.traffic_class.value_or(0) & 0x1f);
    }
    connection.qp = &objects.scratch_connection(spec, *cqs[transfer.from], *cqs[transfer.to]);
    if (transfer.priority) require_priority(*connection.qp, *transfer.priority, place_);
    connection.times.on_wire = time_on_wire(*connection.qp, connection.messages);
  }
}

void Connections::measure_round_trips() {
  // These writes are no part of the run, so no trace shows them.
  struct Unheard {
    EventStream& events;
    EventStream listeners = std::exchange(events, {});
    ~Unheard() { events = std::move(listeners); }
  } unheard{run_.events};
  for (Connection& each : connections_) {
    // The first brings both QPs into their adapters' caches.
    write_one_byte(*each.qp);
    each.times.round_trip = write_one_byte(*each.qp);
  }
}

Time Connections::write_one_byte(Qp& qp) {
  const Scheduler& scheduler = run_.testbed.scheduler();
  const HostProfile& host = run_.profile().host;
  const MemoryWalk::Spot source = memory_.at(qp.host.node).next();
  const MemoryWalk::Spot target = memory_.at(qp.peer->host.node).next();
  ibv_sge sge{source.address, 1, source.lkey};
  ibv_send_wr request{
      .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
  request.wr.rdma = {target.address, target.rkey};
  ibv_send_wr* bad = nullptr;
  const Time posted = scheduler.now();
  run_.expect_errno(place_, qp, "the post", 0,
                    errno_from(ibv_post_send(qp.handle, &request, &bad)));
  ++qp.sends_posted;
  WorkCompletion wc{};
  const bool completed = run_.wait_for([&] { return qp.send_cq->poll(wc) > 0; });
  if (!completed || wc.status != IBV_WC_SUCCESS) {
    refuse(place_,
           fmt::format("qp: with these attributes a write from {} to {} {}", qp.host.name,
                       qp.peer->host.name,
                       completed ? fmt::format("ends in {}", names::kWcStatuses.name_of(wc.status))
                                 : "never completes"));
  }
  return from_ns(host.post_ns) + (scheduler.now() - posted) + from_ns(host.poll_ns);
}

std::vector<TransferTimes> Connections::run(std::optional<Time> within) {
  Software software(run_, place_, nullptr);
  for (Connection& each : connections_) {
    Qp& peer = *each.qp->peer;
    software.add_sends(each.messages, *each.qp, peer, SendStream::Pace::held,
                       memory_.at(each.qp->host.node), &memory_.at(peer.host.node));
  }
  for (size_t index = 0; index < transfers.size(); ++index) {
    const Connection& each = connections_[index];
    if (!each.messages.takes_receive()) continue;
    software.add_receives(
        each.messages, *each.qp->peer,
        [&]() -> MemoryWalk& { return memory_.at(transfers[index].to); },
        &software.sends[(index + 1) % transfers.size()]);
  }
  const Time zero = run_.now();
  const Starter starter(run_, transfers, software.sends);
  software.run(within, false);

  std::vector<TransferTimes> all;
  for (size_t index = 0; index < transfers.size(); ++index) {
    all.emplace_back(connections_[index].times).taken =
        software.sends[index].last_completion - zero - transfers[index].start;
  }
  return all;
}

}  // namespace hcasim::runner
