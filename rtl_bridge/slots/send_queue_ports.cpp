#include "rtl_bridge/slots/send_queue_ports.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {
namespace {

constexpr uint32_t kOpenRegister = 0x14;
constexpr uint32_t kSpecialService = 6;
constexpr uint32_t kLogMostSlots = 15;

}  // namespace

SendQueuePorts::SendQueuePorts(const Design& design, const Stimulus& stimulus, AxiTarget& memory)
    : FamilyPorts(design, stimulus), mem(*this, "mem", memory) {
  for (size_t at = 0; const RequestField& field : request_fields())
    fields_.at(at++) = wqe.carries(fmt::format("wqe_{}_o", field.name), field.width);
}

void SendQueuePorts::check(const Design& design) {
  struct NoMemory final : AxiTarget {
    bool read(uint64_t /*address*/, uint64_t /*user*/, Bytes /*bytes*/) override { return false; }
  } memory;
  SendQueuePorts(design, {}, memory).check_ports();
}

void SendQueuePorts::open(uint32_t place, uint64_t ring, uint64_t record, const QpContext& context,
                          bool special, const std::string& purpose) {
  if (context.log_sq_size > kLogMostSlots)
    throw Refusal(fmt::format("a send queue of more than 2^{} slots has no shape", kLogMostSlots));
  const uint32_t service = special ? kSpecialService : raw(context.service);
  const uint64_t shape = (context.signed_wqes ? 1U << 11 : 0) | service << 8 |
                         context.log_sq_stride << 4 | context.log_sq_size;
  for (uint32_t address = 0; const uint64_t value : {ring, ring >> 32, record, record >> 32, shape})
    cfg.write(std::exchange(address, address + 4), value, purpose);
  open(place, purpose);
}

void SendQueuePorts::open(uint32_t place, const std::string& purpose) {
  cfg.write(kOpenRegister, place, purpose);
}

void SendQueuePorts::ring(uint32_t place, uint16_t index, ConstBytes copy) {
  db_queue_.set(place);
  db_index_.set(index);
  db_segments_.set(copy.size() / kSegmentSize);
  copy_ = copy;
  offer_beat();
}

void SendQueuePorts::offer_beat() {
  const ConstBytes segment = copy_.first(std::min<size_t>(kSegmentSize, copy_.size()));
  std::ranges::copy(segment, db_data_.lanes().begin());
  copy_ = copy_.subspan(segment.size());
  db_last_.set(copy_.empty());
  db_.offer();
}

void SendQueuePorts::ask(uint32_t place) {
  next_queue_.set(place);
  next_.offer();
}

bool SendQueuePorts::drive(uint64_t edge) {
  cfg.drive();
  mem.drive(edge);
  if (!copy_.empty() && !db_.pending()) offer_beat();
  return cfg.busy() || mem.busy() || ringing() || asking();
}

bool SendQueuePorts::collect(DecodedWqe& decoded) const {
  const bool is_last = wqe.collect(decoded.bytes, kMaxWqeSize);
  if (decoded.bytes.empty()) return true;
  if (sge_.bit() != 0) {
    decoded.sges.push_back({sge_address_.get(), static_cast<uint32_t>(sge_length_.get()),
                            static_cast<uint32_t>(sge_key_.get()), sge_inline_.bit() != 0});
  }
  if (!is_last) return false;
  decoded.index = index_.get();
  decoded.status = static_cast<WqeStatus>(status_.get());
  decoded.opcode = opcode_.get();
  std::ranges::transform(fields_, decoded.fields.begin(), &Pin::get);
  return true;
}

}  // namespace hcasim::rtl
