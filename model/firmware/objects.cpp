#include "model/firmware/objects.hpp"

#include "model/device/device.hpp"

namespace hcasim::objects {
namespace {

using enum CommandStatus;

constexpr uint8_t kMaxLogPageSize = 31;
constexpr uint8_t kMaxLogEqSize = 16;
constexpr uint8_t kLogSendSlot = 6;
constexpr uint64_t kMaxRegionSize = uint64_t{1} << 48;

/// The pages for `bytes` bytes that start `skip(page size)` into the first.
template <class Skip>
std::optional<PageMap> take_pages(const PageSource& source, const PageLayout& layout,
                                  uint64_t bytes, Skip skip) {
  PageMap pages;
  if (bytes == 0) return pages;
  if (layout.log_page_size < kLogPageSize || layout.log_page_size > kMaxLogPageSize)
    return std::nullopt;
  const uint64_t page_size = uint64_t{1} << layout.log_page_size;
  if (!source(layout, divide_up(skip(page_size) + bytes, page_size), pages)) return std::nullopt;
  pages.skip(skip(page_size));
  if (pages.size() < bytes) return std::nullopt;
  return pages;
}

std::optional<PageMap> take_ring(const PageSource& source, const PageLayout& layout,
                                 uint64_t bytes) {
  return take_pages(source, layout, bytes,
                    [&](uint64_t page_size) { return page_size / 64 * layout.ring_offset; });
}

std::optional<PageMap> take_cq_ring(const Device& device, const CqContext& context,
                                    const PageSource& source) {
  if (context.log_size > device.profile.limits.log_max_cq_size) return std::nullopt;
  return take_ring(source, context.pages, uint64_t{context.cqe_size} << context.log_size);
}

bool valid_receive_stride(const Device& device, uint8_t log_stride) {
  const uint32_t stride = 1U << log_stride;
  return stride >= kSegmentSize &&
         stride <= std::min<uint32_t>(kMaxWqeSize, device.profile.limits.max_receive_wqe_bytes);
}

bool valid_queues(const Device& device, const QpContext& qp) {
  const uint8_t largest = device.profile.limits.log_max_queue_size;
  const bool sends = qp.log_sq_size <= largest && qp.log_sq_stride >= kLogSendSlot &&
                     1U << qp.log_sq_stride <= kMaxWqeSize;
  const bool receives = qp.log_rq_size <= largest && valid_receive_stride(device, qp.log_rq_stride);
  return sends && (receives || qp.receives != ReceiveSource::own);
}

/// Whether a CQ's entries have room for that much payload.
bool can_scatter(const CompletionQueue& cq, uint8_t bytes) {
  return 2 * bytes <= cq.context().cqe_size;
}

}  // namespace

CommandStatus create_key(Device& device, KeyIndex index, const KeyContext& context,
                         const PageSource& source) {
  if (device.keys.exists(index)) return bad_resource_state;
  if (context.length > kMaxRegionSize) return bad_parameter;
  std::optional<PageMap> pages =
      take_pages(source, context.pages, context.window ? 0 : context.length,
                 [&](uint64_t page_size) { return context.start % page_size; });
  if (!pages) return bad_parameter;
  KeyContext created = context;
  created.free |= context.window;
  device.keys.create(index, created, std::move(*pages));
  return ok;
}

CommandStatus destroy_key(Device& device, KeyIndex index) {
  return device.keys.destroy(index) ? ok : bad_resource;
}

CommandStatus create_eq(Device& device, Eqn eqn, const EqContext& context,
                        const PageSource& source) {
  if (device.eqs.find(eqn) != nullptr) return bad_resource_state;
  if (context.log_size > kMaxLogEqSize) return bad_parameter;
  std::optional<PageMap> ring =
      take_ring(source, context.pages, device.family.eqe_size << context.log_size);
  if (!ring) return bad_parameter;
  device.eqs.add(eqn, device, eqn, context, std::move(*ring));
  return ok;
}

CommandStatus destroy_eq(Device& device, Eqn eqn) {
  return device.eqs.remove(eqn) ? ok : bad_resource;
}

CommandStatus create_cq(Device& device, Cqn cqn, const CqContext& context,
                        const PageSource& source) {
  if (device.completions.find(cqn) != nullptr) return bad_resource_state;
  if (device.eqs.find(context.eq) == nullptr) return bad_resource;
  std::optional<PageMap> ring = take_cq_ring(device, context, source);
  if (!ring) return bad_parameter;
  device.completions.create(cqn, context, std::move(*ring));
  return ok;
}

CommandStatus resize_cq(Device& device, Cqn cqn, const CqContext& context,
                        const PageSource& source) {
  CompletionQueue* cq = device.completions.find(cqn);
  if (cq == nullptr) return bad_resource;
  std::optional<PageMap> ring = take_cq_ring(device, context, source);
  if (!ring || context.cqe_size != cq->context().cqe_size) return bad_parameter;
  if (cq->broken()) return bad_resource_state;
  // The resize CQE needs a place in the old ring, and an index in the new one.
  if (cq->unpolled() >> std::min(context.log_size, cq->context().log_size) != 0) return bad_size;
  device.completions.resize(cqn, context, std::move(*ring));
  return ok;
}

CommandStatus destroy_cq(Device& device, Cqn cqn) {
  const CompletionQueue* cq = device.completions.find(cqn);
  if (cq == nullptr) return bad_resource;
  if (cq->users != 0) return resource_busy;
  device.completions.destroy(cqn);
  return ok;
}

CommandStatus create_srq(Device& device, Srqn srqn, const SrqContext& context, bool xrc,
                         const PageSource& source) {
  if (device.srqs.find(srqn) != nullptr) return bad_resource_state;
  CompletionQueue* cq = device.completions.find(context.cq);
  if (xrc && cq == nullptr) return bad_resource;
  if (context.log_size > device.profile.limits.log_max_srq_size ||
      !valid_receive_stride(device, context.log_stride)) {
    return bad_parameter;
  }
  std::optional<PageMap> ring =
      take_ring(source, context.pages, uint64_t{1} << (context.log_size + context.log_stride));
  if (!ring) return bad_parameter;
  device.srqs.add(srqn, device, srqn, context, std::move(*ring), xrc);
  if (xrc) ++cq->users;
  return ok;
}

CommandStatus arm_srq(Device& device, Srqn srqn, uint16_t limit) {
  SharedReceiveQueue* srq = device.srqs.find(srqn);
  if (srq == nullptr) return bad_resource;
  srq->context.limit = limit;
  return ok;
}

CommandStatus destroy_srq(Device& device, Srqn srqn) {
  const SharedReceiveQueue* srq = device.srqs.find(srqn);
  if (srq == nullptr) return bad_resource;
  if (srq->users != 0) return resource_busy;
  if (srq->xrc) {
    --device.completions.find(srq->context.cq)->users;
    for (QueuePair* qp : device.qps.in_order()) qp->responder->lose_srq(srqn);
  }
  device.srqs.remove(srqn);
  return ok;
}

CommandStatus create_qp(Device& device, Qpn qpn, QpContext context, const PageSource& source) {
  if (device.qps.find(qpn) != nullptr) return bad_resource_state;
  CompletionQueue* send_cq = device.completions.find(context.send_cq);
  CompletionQueue* receive_cq = device.completions.find(context.receive_cq);
  const bool shares = context.receives == ReceiveSource::shared;
  SharedReceiveQueue* srq = shares ? device.srqs.find(context.srq) : nullptr;
  if (send_cq == nullptr || receive_cq == nullptr || (shares && (srq == nullptr || srq->xrc)))
    return bad_resource;
  if (context.service == Service::raw && device.port.identity().link != LinkType::ethernet)
    return bad_parameter;
  if (!valid_queues(device, context) || !can_scatter(*send_cq, context.requester_scatter) ||
      !can_scatter(*receive_cq, context.responder_scatter)) {
    return bad_parameter;
  }
  // Each XRC message completes to the CQ of its SRQ, whose entries may be too small.
  if (context.service == Service::xrc) context.responder_scatter = 0;
  std::optional<PageMap> buffer =
      take_ring(source, context.pages, context.sq_bytes() + context.rq_bytes());
  if (!buffer) return bad_parameter;
  device.qps.add(qpn, device, qpn, context, std::move(*buffer), srq);
  ++send_cq->users;
  ++receive_cq->users;
  if (srq != nullptr) ++srq->users;
  return ok;
}

CommandStatus destroy_qp(Device& device, Qpn qpn) {
  const QueuePair* qp = device.qps.find(qpn);
  if (qp == nullptr) return bad_resource;
  --device.completions.find(qp->context.send_cq)->users;
  --device.completions.find(qp->context.receive_cq)->users;
  if (qp->srq != nullptr) --qp->srq->users;
  device.qps.remove(qpn);
  return ok;
}

CommandStatus join_group(Device& device, Qpn qpn, const Gid& group, bool block_loopback) {
  const QueuePair* qp = device.qps.find(qpn);
  device.port.addresses.join(
      group, {qpn, block_loopback || (qp != nullptr && qp->context.block_multicast_loopback)});
  return ok;
}

CommandStatus leave_group(Device& device, Qpn qpn, const Gid& group) {
  return device.port.addresses.leave(group, qpn) ? ok : bad_resource;
}

}  // namespace hcasim::objects
