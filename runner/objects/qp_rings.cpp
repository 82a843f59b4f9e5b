#include "runner/objects/qp_rings.hpp"

#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>

#include "firmware_if/mlx5/wqe.hpp"

namespace hcasim::runner {
namespace {

QpRings::Ring ring_at(void* start, size_t slots, uint32_t stride) {
  if (start == nullptr) return {};
  return {{static_cast<uint8_t*>(start), slots * stride}, stride};
}

void find_mlx4(const Qp& qp, QpRings& rings) {
  mlx4dv_qp out{};
  mlx4dv_obj object{.qp = {qp.handle, &out}};
  mlx4dv_init_obj(&object, MLX4DV_OBJ_QP);
  auto* const buffer = static_cast<uint8_t*>(out.buf.buf);
  rings.send = ring_at(buffer + out.sq.offset, out.sq.wqe_cnt, 1U << out.sq.wqe_shift);
  rings.receive = ring_at(buffer + out.rq.offset, out.rq.wqe_cnt, 1U << out.rq.wqe_shift);
  rings.record = ring_at(out.rdb, 1, sizeof *out.rdb);
  rings.next_send = qp.sends_posted;
  rings.doorbell_offset = MLX4_SEND_DOORBELL;
  rings.doorbell.resize(4);
  be24(0).set(rings.doorbell, qp.number);
}

void find_mlx5(const Qp& qp, QpRings& rings) {
  constexpr uint32_t kFirstRegister = 0x800;
  mlx5dv_qp out{};
  mlx5dv_obj object{.qp = {qp.handle, &out}};
  mlx5dv_init_obj(&object, MLX5DV_OBJ_QP);
  rings.send = ring_at(out.sq.buf, out.sq.wqe_cnt, out.sq.stride);
  rings.receive = ring_at(out.rq.buf, out.rq.wqe_cnt, out.rq.stride);
  rings.record = ring_at(out.dbrec, 1, record::kSize);
  rings.next_send = record::kSends.get<uint32_t>(rings.record.bytes);
  rings.doorbell_offset = kFirstRegister;
  rings.doorbell.resize(8);
  mlx5::control::kIndex.set(rings.doorbell, rings.next_send - 1);
  mlx5::control::kQpn.set(rings.doorbell, qp.number);
}

}  // namespace

QpRings::QpRings(const Qp& qp) {
  if (qp.spec.type == IBV_QPT_XRC_RECV) refuse(qp.place, "an xrc_recv QP has no queues to write");
  if (qp.spec.type == kQptDct) refuse(qp.place, "a dct has no queues to write");
  (qp.host.is_mlx5() ? find_mlx5 : find_mlx4)(qp, *this);
}

void write_ring(const QpRings::Ring& ring, uint32_t index, uint32_t offset, const Data& data) {
  if (ring.bytes.empty()) refuse(data.place, "the QP has no such queue");
  std::vector<uint8_t> bytes(data.size().value_or(ring.stride - offset % ring.stride));
  data.write(bytes);
  uint64_t at = uint64_t{index} * ring.stride + offset;
  for (const uint8_t byte : bytes) ring.bytes[at++ % ring.bytes.size()] = byte;
}

}  // namespace hcasim::runner
