#include "model/queues/send_queue.hpp"

#include "firmware_if/copy_bytes.hpp"

namespace hcasim {
namespace {

constexpr size_t kSmallestSlot = 64;

size_t stated_size(ConstBytes wqe) { return kWqeSegments.get(wqe) * kSegmentSize; }

}  // namespace

uint32_t room_for_wqe(const Family& family, const QpContext& context) {
  const bool one_slot_each = family.send_owner && context.service != Service::raw;
  return 1U << (context.log_sq_stride + (one_slot_each ? 0 : context.log_sq_size));
}

Fault check_wqe_size(ConstBytes control, uint32_t room) {
  const size_t size = stated_size(control);
  if (size == 0) return Reason{Cause::malformed_wqe, {size, kSegmentSize}};
  if (size > room) return Reason{Cause::malformed_wqe, {room, size}};
  return std::nullopt;
}

SendQueue::SendQueue(const Family& family, Dma& dma, const QpContext& context, PageMap& pages)
    : family_(family),
      dma_(dma),
      pages_(pages),
      record_(context.record, record::kSize),
      offset_(family.ring_offsets(context).send),
      room_(room_for_wqe(family, context)),
      log_size_(context.log_sq_size),
      log_stride_(context.log_sq_stride) {}

void SendQueue::ring(const Doorbell& doorbell) {
  // A BlueFlame copy is of use only if it is the very next WQE; otherwise it is just a doorbell.
  if (doorbell.kind == Doorbell::Kind::blueflame && !rung() && doorbell.index == head_) {
    const size_t size = stated_size(doorbell.wqe);
    if (size <= doorbell.wqe.size() && !is_fault(check_wqe_size(doorbell.wqe, room_))) {
      copy_bytes(doorbell.wqe.first(size), flame_.resize(size));
      has_flame_ = true;
      return;
    }
  }
  rung_ = true;
}

bool SendQueue::fetch(WqeBuffer& buffer, Fetched& fetched) {
  fetched.index = head_;
  fetched.blueflame = std::exchange(has_flame_, false);
  if (fetched.blueflame) {
    std::swap(buffer, flame_);
  } else if (next_is_posted()) {
    fetched.fault = read(head_, buffer);
  } else {
    return false;
  }
  const uint32_t slots = slots_for(buffer.bytes().size());
  head_ += slots;
  known_slots_ -= std::min(known_slots_, slots);
  return true;
}

Fault SendQueue::read(uint16_t index, WqeBuffer& buffer) {
  const uint64_t position = position_of(index);
  const Bytes start = buffer.resize(kSmallestSlot);
  if (!read_ring(position, start.first<kSmallestSlot>())) {
    std::ranges::fill(start, 0);
    return Reason{Cause::wqe_unreadable};
  }
  if (Fault fault = check_wqe_size(start, room_)) return fault;

  const size_t size = stated_size(start);
  const Bytes wqe = buffer.resize(size);
  if (size <= kSmallestSlot) return std::nullopt;
  const size_t before_end = std::min(size, ring_bytes() - position);
  if (!read_ring(position + kSmallestSlot, wqe.first(before_end).subspan(kSmallestSlot)) ||
      !read_ring(0, wqe.subspan(before_end)))
    return Reason{Cause::wqe_unreadable};
  return std::nullopt;
}

bool SendQueue::next_is_posted() {
  if (known_slots_ != 0) return true;
  if (!rung_) return false;
  std::array<uint8_t, record::kSize> words{};
  if (family_.send_owner) {
    if (!dma_.read(pages_, offset_ + position_of(head_), words, DmaPurpose::record)) {
      // The doorbell promised one WQE, and fetching it will report the fault.
      rung_ = false;
      return true;
    }
    rung_ = family_.send_owner->get(words) == (head_ >> log_size_ & 1U);
    std::atomic_thread_fence(std::memory_order_acquire);
    return rung_;
  }
  rung_ = false;
  if (!read_record(words)) return false;
  std::atomic_thread_fence(std::memory_order_acquire);
  // A count that lies behind the head would look like more than the ring can hold.
  const uint16_t posted = record::kSends.get<uint16_t>(words) - head_;
  known_slots_ = posted <= 1U << log_size_ ? posted : 0;
  return known_slots_ != 0;
}

uint32_t SendQueue::slots_for(size_t bytes) const {
  return (bytes + (1U << log_stride_) - 1) >> log_stride_;
}

}  // namespace hcasim
