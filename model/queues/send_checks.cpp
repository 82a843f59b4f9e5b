#include "model/queues/send_checks.hpp"

#include "model/device/device.hpp"

namespace hcasim {
namespace {

/// On a 16-bit counter.
bool is_before(uint16_t a, uint16_t b) { return static_cast<int16_t>(a - b) < 0; }

}  // namespace

SendChecks::SendChecks(Device& device, QueuePair& qp)
    : device_(device),
      qp_(qp),
      ring_(device.family, device.dma, qp.context, qp.pages),
      record_(qp.context.record, record::kSize) {}

void SendChecks::on_doorbell(const Doorbell& doorbell, uint16_t oldest) {
  std::array<uint8_t, record::kSize> words{};
  if (device_.family.send_owner || !device_.dma.read(record_, 0, words, DmaPurpose::record)) return;
  std::atomic_thread_fence(std::memory_order_acquire);
  const auto count = record::kSends.get<uint16_t>(words);
  const auto index = static_cast<uint16_t>(doorbell.index);
  if (!is_before(index, count)) return warn(index, {Cause::doorbell_ahead_of_record, {count}});

  const uint16_t unfinished = count - oldest;
  const uint32_t size = 1U << qp_.context.log_sq_size;
  if (unfinished > size) return warn(oldest, {Cause::send_queue_overrun, {unfinished, size}});
  remember_until(count);
}

void SendChecks::on_fetch(uint16_t index, ConstBytes wqe) {
  if (!is_before(index, remembered_)) {
    originals_[index].assign(wqe.begin(), wqe.end());
    remembered_ = index + ring_.slots_for(wqe.size());
  }
  const std::optional<Field>& stated = device_.family.send_index;
  if (stated && stated->get(wqe) != index)
    warn(index, {Cause::wqe_misnumbered, {stated->get(wqe)}});
}

void SendChecks::on_finish(uint16_t index) {
  const auto original = originals_.extract(index);
  if (!original || ring_.read(index, buffer_)) return;
  const std::vector<uint8_t>& before = original.mapped();
  const ConstBytes now = buffer_.bytes();
  const auto [was, is] = std::ranges::mismatch(before, now);
  if (was == before.end() || is == now.end()) return;
  warn(index,
       {Cause::wqe_changed_after_doorbell, {static_cast<uint64_t>(is - now.begin()), *was, *is}});
}

void SendChecks::remember_until(uint16_t end) {
  while (is_before(remembered_, end) && !ring_.read(remembered_, buffer_)) {
    const ConstBytes wqe = buffer_.bytes();
    originals_[remembered_].assign(wqe.begin(), wqe.end());
    remembered_ += ring_.slots_for(wqe.size());
  }
}

void SendChecks::warn(uint16_t index, const Reason& reason) {
  ring_.read(index, buffer_);
  const ConstBytes wqe = buffer_.bytes();
  device_.reporter.emit(ReasonEvent{
      ReasonEvent::Effect::warning, qp_.number, index, reason, {wqe.begin(), wqe.end()}});
}

}  // namespace hcasim
