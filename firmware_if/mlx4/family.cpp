#include "firmware_if/formats/family.hpp"

#include "firmware_if/mlx4/bar.hpp"
#include "firmware_if/mlx4/contexts.hpp"
#include "firmware_if/mlx4/counters.hpp"
#include "firmware_if/mlx4/cqe.hpp"
#include "firmware_if/mlx4/wqe.hpp"

namespace hcasim::mlx4 {
namespace {

using enum Cause;
using enum Evidence;

// Few mlx4 codes are on record. Where both families' are, they agree, so the assumed ones are
// mlx5's.
constexpr auto kVendorCodes = std::to_array<VendorCode>({
    // Real adapters give 0x6f with this syndrome, for a cause that was never found.
    {malformed_wqe, 0x6f, 0, assumed},         {message_too_long, 0x69, 0, seen},
    {receive_too_small, 0xd7, 0, seen},        {gather_unknown_key, 0x52, 0, assumed},
    {gather_out_of_bounds, 0x53, 0, assumed},  {gather_bus_fault, 0x51, 0, assumed},
    {scatter_unknown_key, 0x32, 0, assumed},   {scatter_freed_key, 0x32, 0, assumed},
    {scatter_wrong_domain, 0x32, 0, assumed},  {scatter_no_right, 0x32, 0, assumed},
    {scatter_out_of_bounds, 0x33, 0, assumed}, {scatter_bus_fault, 0x31, 0, assumed},
    {remote_read_bus_fault, 0x51, 0, assumed}, {remote_write_bus_fault, 0x31, 0, assumed},
    {remote_unknown_key, 0xc2, 0, assumed},    {not_a_window, 0x78, 0, assumed},
    {peer_invalid_request, 0x8a, 0, seen},     {peer_access_error, 0x88, 0, seen},
    {peer_operation_error, 0x89, 0, assumed},  {retries_exceeded, 0x81, 0, assumed},
    {rnr_retries_exceeded, 0x87, 0, seen},     {flushed, 0xf9, 0, seen},
});

/// The queue with the larger stride comes first, so that both stay aligned.
RingOffsets ring_offsets(const QpContext& qp) {
  if (qp.log_rq_stride > qp.log_sq_stride) return {.send = qp.rq_bytes()};
  return {.receive = qp.sq_bytes()};
}

}  // namespace

const Family& family() {
  static const Family kFamily{
      .name = "mlx4",
      .pci = kPciLayout,
      .decode_doorbell = decode_doorbell,
      .ring_offsets = ring_offsets,
      .send_owner = kWqeOwner,
      .key_opcodes = kKeyOpcodes,
      .decode_send = decode_send,
      .decode_translations = decode_translations,
      .cqe = cqe::kLayout,
      .encode_cqe = cqe::encode,
      .cq_owner_to_prepare = cqe::kOwner,
      .default_partition = 0,
      .driver = {encode_qp1_send, encode_doorbell, cqe::decode, cqe::kOwner},
      .eqe_size = kEqeSize,
      .eqe = eqe_layout,
      .vendor_codes = kVendorCodes,
      .counters = kCounters,
  };
  return kFamily;
}

}  // namespace hcasim::mlx4
