#include "firmware_if/formats/family.hpp"

#include "firmware_if/mlx5/bar.hpp"
#include "firmware_if/mlx5/contexts.hpp"
#include "firmware_if/mlx5/counters.hpp"
#include "firmware_if/mlx5/cqe.hpp"
#include "firmware_if/mlx5/umr.hpp"
#include "firmware_if/mlx5/wqe.hpp"

namespace hcasim::mlx5 {
namespace {

using enum Cause;
using enum Evidence;

// In the dumps, vendor codes 0x5x go with reading memory and 0x3x with writing it; the low digit
// is 1 for a bus fault, 2 for the key and 3 for the bounds. The inferred rows continue that
// pattern.
constexpr auto kVendorCodes = std::to_array<VendorCode>({
    // Real adapters give these two codes on a send, for a cause that was never found.
    {malformed_wqe, 0x68, 0x1f, assumed},
    {key_list_misaligned, 0x68, 0x86, seen},
    // The vendor codes of these two are mlx4's.
    {message_too_long, 0x69, 0x01, assumed},
    {receive_too_small, 0xd7, 0x01, assumed},
    {missing_inline_header, 0x68, 0x60, seen, 1},
    // A real adapter gave this vendor code on a read, for a cause that was never found.
    {response_length, 0xda, 0x01, assumed},
    {gather_unknown_key, 0x52, 0x92, seen},
    {gather_freed_key, 0x52, 0x93, seen},
    {gather_out_of_bounds, 0x53, 0x9d, seen},
    {gather_bus_fault, 0x51, 0x02, seen},
    {scatter_unknown_key, 0x32, 0x92, seen},
    {scatter_freed_key, 0x32, 0x93, seen},
    {scatter_wrong_domain, 0x32, 0x92, assumed},
    {scatter_no_right, 0x32, 0x92, assumed},
    {scatter_out_of_bounds, 0x33, 0x9d, inferred},
    {scatter_bus_fault, 0x31, 0x02, inferred},
    {remote_unknown_key, 0xc2, 0x92, seen},
    {remote_freed_key, 0xc2, 0x93, inferred},
    {remote_out_of_bounds, 0xc3, 0x9d, assumed},
    {remote_read_bus_fault, 0x51, 0x02, seen},
    {remote_write_bus_fault, 0x31, 0x02, inferred},
    {window_already_free, 0x78, 0x08, seen},
    {key_list_too_long, 0x78, 0x0f, seen},
    {peer_invalid_request, 0x8a, 0, seen},
    {peer_access_error, 0x88, 0, seen},
    {peer_operation_error, 0x89, 0, seen},
    {retries_exceeded, 0x81, 0, seen},
    {rnr_retries_exceeded, 0x87, 0, seen},
    // UCX expects this code for a receive that a DCI left unfinished.
    {dc_message_aborted, 0x99, 0, inferred},
    {.cause = flushed, .vendor = 0xf9, .evidence = seen, .first_on_request = 0xf5},
});

}  // namespace

const Family& family() {
  static const Family kFamily{
      .name = "mlx5",
      .pci = kPciLayout,
      .decode_doorbell = decode_doorbell,
      .ring_offsets = [](const QpContext& qp) { return RingOffsets{.send = qp.rq_bytes()}; },
      .send_owner = std::nullopt,
      .send_index = control::kIndex,
      .key_opcodes = {&kUmrOpcode, 1},
      .decode_send = decode_send,
      .decode_translations = decode_translations,
      .cqe = cqe::kLayout,
      .encode_cqe = cqe::encode,
      .cq_owner_to_prepare = std::nullopt,
      .compressor = &cqe::kCompressor,
      .driver = {encode_qp1_send, encode_doorbell, cqe::decode, cqe::kOwner},
      .eqe_size = kEqeSize,
      .eqe = eqe_layout,
      .vendor_codes = kVendorCodes,
      .counters = kCounters,
  };
  return kFamily;
}

}  // namespace hcasim::mlx5
