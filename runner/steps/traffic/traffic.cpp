#include "runner/steps/traffic/traffic.hpp"

#include "runner/steps/kinds.hpp"
#include "runner/steps/traffic/workload.hpp"

namespace hcasim::runner {
namespace {

struct PingPongStep : TrafficStep {
  PingPongStep() { ping_pong = true; }
};

using namespace type;

const Choices kOpcodes{"opcode of a flow",
                       "ibv_wr_",
                       {{"send", IBV_WR_SEND},
                        {"send_with_imm", IBV_WR_SEND_WITH_IMM},
                        {"rdma_write", IBV_WR_RDMA_WRITE},
                        {"rdma_write_with_imm", IBV_WR_RDMA_WRITE_WITH_IMM},
                        {"rdma_read", IBV_WR_RDMA_READ},
                        {"atomic_cmp_and_swp", IBV_WR_ATOMIC_CMP_AND_SWP},
                        {"atomic_fetch_and_add", IBV_WR_ATOMIC_FETCH_AND_ADD}}};

// clang-format off
Keys<FlowSpec> keys_of_flow(std::string_view name, std::string_view help) {
  using S = FlowSpec;
  Keys<S> keys(name, help);
  keys.key("qp", &S::qps, name_of("QP"), "The QPs that send. QPs that share a CQ share a processor core")
    .key("to", &S::to, name_of("QP"), "UD: one destination for all, or one for each")
    .key("opcode", &S::opcode, choice(kOpcodes), "What each message does")
    .key("length", &S::length, size(0, 1U << 31), "Bytes of a message")
    .key("count", &S::count, integer(1, uint64_t{1} << 32), "Messages from each QP")
    .key("inline", &S::is_inline, flag(), "Payload is copied into the WQE")
    .key("sges", &S::sges, integer(1, 64), "Pieces in which a message is posted")
    .key("receive_depth", &S::receive_depth, integer(1, 1 << 24), "Receives kept posted; by default as many as the queue was made for");
  return keys;
}

const Table& exchange_keys() {
  static const Table table = keys_of_flow("exchange", "Messages that go one at a time.");
  return table;
}

const Table& flow_keys() {
  using S = FlowSpec;
  static const Table table = keys_of_flow("flow", "Messages that go as fast as they can.")
    .key("depth", &S::depth, integer(1, 1 << 24), "Requests in flight on each QP; by default its `max_send_wr`")
    .key("list", &S::list, integer(1, 1 << 16), "Requests in one call")
    .key("signal_every", &S::signal_every, integer(1, 1 << 24), "Only each Nth request, and the last, is signalled")
    .key("buffer", &S::buffers, name_of("buffer"), "The sender's memory. Messages take the buffers in turn, and move through each by whole cache lines")
    .key("remote", &S::remotes, name_of("buffer"), "The peer's memory, also for its receives")
    .key("regions", &S::regions, integer(1, 1 << 22), "Without `buffer` or `remote`: how many buffers to make on each host")
    .key("region_size", &S::region_size, size(1, kMaxBufferSize), "Their size, unless a message needs more");
  return table;
}

template <class S>
Table table_of_step(std::string_view name, std::string_view help, TableRef each_flow) {
  return Keys<S>(name, help)
    .include(&S::flow, each_flow)
    .key("flows", &S::flows, record(each_flow), "Several that run at once, instead of one")
    .plural("flows")
    .key("name", &S::name, text(), "Report the figures as NAME_FIGURE, in `--json` and `--csv`")
    .key("breakdown", &S::breakdown, flag(), "Also report the mean time in each stage")
    .key("drop_slowest", &S::drop_slowest, integer(0, 1 << 30), "Leave so many samples out of the latencies; perftest drops 2")
    .key("within", &S::within, duration(), kWithinHelp)
    .key("expect", &S::expect, named_records(bounds_keys), "Bounds by figure, as in `{bw_gbps: {min: 90}}`");
}

const Table& traffic_keys() {
  static const Table table = table_of_step<TrafficStep>("traffic", "Keeps send queues full, posts the receives and polls, on all hosts at once.", flow_keys);
  return table;
}

const Table& ping_pong_keys() {
  static const Table table = table_of_step<PingPongStep>("ping_pong", "The peer answers each send or write with one of its own. Times are half a round trip, or a whole one for reads and atomics.", exchange_keys);
  return table;
}
// clang-format on

}  // namespace

void TrafficStep::review(Review& review) const {
  const auto can_lose = [&](const FlowSpec& each) {
    return each.takes_receive() && std::ranges::any_of(each.qps, [&](const Ref& qp) {
             return review.qp(qp).type != IBV_QPT_RC;
           });
  };
  for (const FigureBounds& bounds : expect) {
    if (bounds.name == "lost" && !ping_pong && !can_lose(flow) &&
        std::ranges::none_of(flows, can_lose)) {
      review.pointless(
          bounds.place,
          "lost: it counts the receives that no message came for, on UC and UD, so here it is "
          "always 0; delete it, or for writes on UC use rdma_write_with_imm");
    }
    bounds.review(review);
  }
}

Action TrafficStep::prepare(Run& run) const {
  if (flow.qps.empty() == flows.empty()) refuse(place, "give either 'qp' or 'flows'");
  const auto memory = std::make_shared<ImpliedMemory>(run.objects);
  const auto stages = breakdown ? std::make_shared<StageClock>(run.events) : nullptr;
  return [this, &run, memory, stages] {
    const Figures figures = Workload(run, *this, *memory, stages.get()).run();
    report_figures(run, name, figures);
    for (const FigureBounds& bounds : expect) bounds.check(figures);
  };
}

void add_traffic_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<TrafficStep>(traffic_keys));
  kinds.push_back(step_kind<PingPongStep>(ping_pong_keys));
}

}  // namespace hcasim::runner
