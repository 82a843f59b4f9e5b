#include "runner/steps/traffic/workload.hpp"

#include <fmt/core.h>

#include "runner/config/verbs_names.hpp"

namespace hcasim::runner {
namespace {

using Pace = SendStream::Pace;

void check(const FlowSpec& flow, bool ping_pong) {
  const auto need = [&](bool holds, std::string_view message) {
    if (!holds) refuse(flow.place, message);
  };
  need(!flow.qps.empty(), "a flow needs a 'qp'");
  need(!flow.is_atomic() || (flow.length == sizeof(uint64_t) && flow.sges == 1),
       "an atomic has a length of 8, in one SGE");
  need(!flow.is_inline || !flow.returns_data(),
       "inline: reads and atomics have no payload to copy");
  need(flow.sges <= std::max(flow.length, 1U), "sges: each needs at least one byte");
  need(flow.list == 1 || flow.list % flow.signal_every == 0,
       "list: it must be a multiple of 'signal_every'");
  need(!ping_pong || flow.opcode != IBV_WR_RDMA_WRITE || flow.length != 0,
       "length: the peer cannot see a write of no bytes");
}

void check(const FlowSpec& flow, const Qp& qp) {
  qp.require(flow.place);
  const ibv_qp_type type = qp.spec.type;
  if (type == IBV_QPT_RC || (type == IBV_QPT_UC && !flow.returns_data()) ||
      (type == IBV_QPT_UD && flow.is_send())) {
    return;
  }
  refuse(flow.place,
         fmt::format("{} is {}, and cannot take part in a flow of {}", qp.title(),
                     names::kQpTypes.name_of(type), names::kSendOpcodes.name_of(flow.opcode)));
}

}  // namespace

Workload::Workload(Run& run, const TrafficStep& step, ImpliedMemory& memory, StageClock* stages)
    : run_(run), step_(step), memory_(memory), software_(run, step.place, stages) {
  if (step.flows.empty()) {
    add(step.flow);
  } else {
    for (const FlowSpec& flow : step.flows) add(flow);
  }
  memory_.fill();
  const bool one_sender = std::ranges::all_of(software_.sends, [&](const SendStream& stream) {
    return stream.core == software_.sends.front().core &&
           &stream.flow == &software_.sends.front().flow;
  });
  if (!step.ping_pong && one_sender &&
      software_.sends.front().flow.count <= PeakRate::kMostMessages) {
    software_.tally.peak.emplace();
  }
}

void Workload::add(const FlowSpec& stated) {
  check(stated, step_.ping_pong);
  for (size_t index = 0; index < stated.qps.size(); ++index) {
    Qp& from = run_.objects.qps[stated.qps[index]];
    Qp& to = destination(stated, index, from);
    check(stated, from);
    check(stated, to);
    if (!step_.ping_pong || stated.returns_data()) {
      add_free(stated, from, to);
    } else {
      add_answered(stated, from, to, Pace::ping);
      add_answered(stated, to, from, Pace::pong);
    }
  }
}

Qp& Workload::destination(const FlowSpec& flow, size_t index, const Qp& from) const {
  if (from.spec.type != IBV_QPT_UD) {
    if (!flow.to.empty())
      refuse(flow.place, "to: only a UD QP has this; others send to their 'peer'");
    if (from.peer == nullptr) refuse(flow.place, from.title() + " has no 'peer'");
    return *from.peer;
  }
  if (flow.to.size() != 1 && flow.to.size() != flow.qps.size()) {
    refuse(flow.place, "a flow on UD needs 'to': one QP, or one for each that sends");
  }
  return run_.objects.qps[flow.to[std::min(index, flow.to.size() - 1)]];
}

void Workload::add_free(const FlowSpec& flow, Qp& from, Qp& to) {
  MemoryWalk& local = walk(flow, from, from.spec.pd, flow.buffers, flow.length);
  software_.add_sends(
      flow, from, to, step_.ping_pong ? Pace::alone : Pace::free, local,
      flow.is_send() ? nullptr : &walk(flow, to, to.spec.pd, flow.remotes, flow.length));
  if (flow.takes_receive()) add_receives(flow, to, nullptr);
}

SendStream& Workload::add_answered(const FlowSpec& flow, Qp& from, Qp& to, Pace pace) {
  const auto walk_of = [&](Buffer& buffer) -> MemoryWalk& {
    return own_walks_.emplace_back(Buffers{&buffer}, flow.length, flow.place);
  };
  Buffer& outgoing = own_buffer(flow, from, &from.spec);
  MemoryWalk& local = walk_of(outgoing);
  SendStream& stream = software_.add_sends(
      flow, from, to, pace, local, flow.is_send() ? nullptr : &walk_of(own_buffer(flow, to, &to)));
  if (flow.takes_receive()) {
    add_receives(flow, from, &stream);
  } else {
    stream.signal_in_memory(outgoing.bytes.back(), own_buffer(flow, from, &from).bytes.back());
    software_.spin(stream);
  }
  return stream;
}

void Workload::add_receives(const FlowSpec& flow, Qp& at, SendStream* answer) {
  const auto memory = [&]() -> MemoryWalk& {
    const std::string& pd = at.srq != nullptr ? at.srq->spec.pd : at.spec.pd;
    return walk(flow, at, pd, flow.remotes, ReceiveStream::room_for(at, flow));
  };
  software_.add_receives(flow, at, memory, answer);
}

MemoryWalk& Workload::walk(const FlowSpec& flow, const Object& user, const std::string& pd,
                           const std::vector<Ref>& named, uint64_t length) {
  const std::tuple<const void*, NodeId, std::string, uint64_t> key{&named, user.host.node, pd,
                                                                   length};
  if (const auto found = walks_.find(key); found != walks_.end()) return found->second;
  Buffers buffers;
  for (const Ref& name : named) {
    user.require_same_host(*buffers.emplace_back(&run_.objects.buffers[name]), name.place);
  }
  if (named.empty()) {
    buffers = memory_.of(user, pd, flow.regions, std::max(length, flow.region_size), flow.place);
  }
  return walks_.try_emplace(key, buffers, length, flow.place).first->second;
}

Buffer& Workload::own_buffer(const FlowSpec& flow, const Qp& qp, const void* owner) {
  return *memory_.of(qp, qp.spec.pd, 1, flow.length, flow.place, owner).front();
}

}  // namespace hcasim::runner
