#include "rtl_bridge/slots/send_queue_scoreboard.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {

SendQueueScoreboard::SendQueueScoreboard(const AdapterProfile& profile, AxiTarget& memory)
    : family_(*profile.family), memory_(memory), link_(scheduler_, profile.pcie) {}

void SendQueueScoreboard::open(uint32_t place, uint64_t ring, uint64_t record, QpContext context) {
  const uint64_t offset = family_.ring_offsets(context).send;
  Queue& queue = queues_[place];
  queue.record = context.record = record;
  queue.pages = {ring - offset, offset + context.sq_bytes()};
  queue.model.emplace(family_, dma_, context, queue.pages);
  queue.reads.clear();
}

void SendQueueScoreboard::note_read(uint32_t place, uint64_t address, ConstBytes bytes, bool ok) {
  std::vector<Read>& reads = queues_.at(place).reads;
  std::erase_if(reads, [&](const Read& old) {
    return old.address == address && old.bytes.size() <= bytes.size();
  });
  reads.push_back({address, {bytes.begin(), bytes.end()}, ok});
}

HostBus::Answer SendQueueScoreboard::read(Time /*time*/, BusAddress address, Bytes data) {
  bool ok = memory_.read(address, 0, data);
  for (const Read& seen : checked_->reads) {
    const uint64_t begin = std::max(address, seen.address);
    const uint64_t end = std::min(address + data.size(), seen.address + seen.bytes.size());
    if (begin >= end) continue;
    std::copy_n(&seen.bytes[begin - seen.address], end - begin, &data[begin - address]);
    ok &= seen.ok;
  }
  return {ok};
}

void SendQueueScoreboard::check(uint32_t place, const Doorbell* doorbell,
                                const WqeInterpreter& interpreter, Qpn qpn,
                                const DecodedWqe& answer) {
  Queue& queue = queues_.at(place);
  checked_ = &queue;
  SendQueue& model = *queue.model;
  if (doorbell != nullptr) model.ring(*doorbell);
  SendQueue::Fetched fetched;
  const bool found = (doorbell == nullptr || model.has_copy()) && model.fetch(buffer_, fetched);
  // A block may keep what it has read of the doorbell record.
  std::erase_if(queue.reads, [&](const Read& seen) { return seen.address < queue.record; });

  const char* job = doorbell != nullptr ? "a doorbell" : "a call for the next WQE";
  if (found && answer.bytes.empty()) {
    throw Misbehaviour(
        fmt::format("QP {:#x}: the block answers {} with nothing, and the model with WQE {}",
                    raw(qpn), job, fetched.index));
  }
  if (answer.bytes.empty()) return;
  if (!found) {
    throw Misbehaviour(
        fmt::format("QP {:#x}: the block answers {} with WQE {}, and the model with nothing",
                    raw(qpn), job, answer.index));
  }
  const std::string difference = interpreter.difference(fetched, buffer_.bytes(), answer);
  if (difference.empty()) return;
  throw Misbehaviour(
      fmt::format("QP {:#x}: WQE {} differs in {}", raw(qpn), fetched.index, difference));
}

}  // namespace hcasim::rtl
