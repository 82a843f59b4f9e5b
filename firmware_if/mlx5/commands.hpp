#pragma once

#include <array>
#include <utility>

#include "firmware_if/formats/contexts.hpp"

namespace hcasim::mlx5 {

enum class Command : uint16_t {
  query_hca_cap = 0x100,
  query_adapter = 0x101,
  init_hca = 0x102,
  teardown_hca = 0x103,
  enable_hca = 0x104,
  disable_hca = 0x105,
  query_pages = 0x107,
  manage_pages = 0x108,
  set_hca_cap = 0x109,
  query_issi = 0x10a,
  set_issi = 0x10b,
  create_mkey = 0x200,
  destroy_mkey = 0x202,
  alloc_memic = 0x205,
  dealloc_memic = 0x206,
  create_eq = 0x301,
  destroy_eq = 0x302,
  create_cq = 0x400,
  destroy_cq = 0x401,
  query_cq = 0x402,
  modify_cq = 0x403,
  create_qp = 0x500,
  destroy_qp = 0x501,
  rst2init_qp = 0x502,
  init2rtr_qp = 0x503,
  rtr2rts_qp = 0x504,
  rts2rts_qp = 0x505,
  sqerr2rts_qp = 0x506,
  to_err_qp = 0x507,
  to_rst_qp = 0x50a,
  query_qp = 0x50b,
  mad_ifc = 0x50d,
  init2init_qp = 0x50e,
  create_xrc_srq = 0x705,
  destroy_xrc_srq = 0x706,
  query_xrc_srq = 0x707,
  arm_xrc_srq = 0x708,
  create_dct = 0x710,
  destroy_dct = 0x711,
  drain_dct = 0x712,
  query_dct = 0x713,
  arm_dct_for_key_violation = 0x714,
  query_vport_state = 0x750,
  query_nic_vport_context = 0x754,
  modify_nic_vport_context = 0x755,
  query_roce_address = 0x760,
  set_roce_address = 0x761,
  query_hca_vport_context = 0x762,
  query_hca_vport_pkey = 0x765,
  query_vport_counter = 0x770,
  alloc_q_counter = 0x771,
  dealloc_q_counter = 0x772,
  query_q_counter = 0x773,
  set_pp_rate_limit = 0x780,
  alloc_pd = 0x800,
  dealloc_pd = 0x801,
  alloc_uar = 0x802,
  dealloc_uar = 0x803,
  access_reg = 0x805,
  attach_to_mcg = 0x806,
  detach_from_mcg = 0x807,
  nop = 0x80d,
  alloc_xrcd = 0x80e,
  dealloc_xrcd = 0x80f,
  alloc_transport_domain = 0x816,
  dealloc_transport_domain = 0x817,
  query_cong_statistics = 0x826,
  query_lag = 0x842,
  create_tir = 0x900,
  modify_tir = 0x901,
  destroy_tir = 0x902,
  create_sq = 0x904,
  modify_sq = 0x905,
  destroy_sq = 0x906,
  query_sq = 0x907,
  create_rq = 0x908,
  modify_rq = 0x909,
  destroy_rq = 0x90a,
  query_rq = 0x90b,
  create_rmp = 0x90c,
  modify_rmp = 0x90d,
  destroy_rmp = 0x90e,
  query_rmp = 0x90f,
  create_tis = 0x912,
  modify_tis = 0x913,
  destroy_tis = 0x914,
  create_rqt = 0x916,
  modify_rqt = 0x917,
  destroy_rqt = 0x918,
  set_flow_table_root = 0x92f,
  create_flow_table = 0x930,
  destroy_flow_table = 0x931,
  create_flow_group = 0x933,
  destroy_flow_group = 0x934,
  set_flow_table_entry = 0x936,
  delete_flow_table_entry = 0x938,
  modify_flow_table = 0x93c,
  create_uctx = 0xa04,
  destroy_uctx = 0xa06,
  create_umem = 0xa08,
  destroy_umem = 0xa0a,
};

/// There is no command that drains a send queue.
inline constexpr auto kTransitionCommands = std::to_array<std::pair<Transition, Command>>({
    {Transition::reset_to_init, Command::rst2init_qp},
    {Transition::init_to_init, Command::init2init_qp},
    {Transition::init_to_rtr, Command::init2rtr_qp},
    {Transition::rtr_to_rts, Command::rtr2rts_qp},
    {Transition::rts_to_rts, Command::rts2rts_qp},
    {Transition::sqe_to_rts, Command::sqerr2rts_qp},
    {Transition::to_error, Command::to_err_qp},
    {Transition::to_reset, Command::to_rst_qp},
});

/// An entry of the command queue. It holds the first 16 bytes of a command's input and output;
/// the rest is in chains of mailbox blocks.
namespace command_entry {
inline constexpr uint32_t kLogSize = 6;
inline constexpr size_t kSize = 1U << kLogSize;
inline constexpr Field kType = be8(0);
inline constexpr Field kInputLength = be32(4);
inline constexpr Field kInputMailbox = be64(8);
inline constexpr size_t kInput = 16;
inline constexpr size_t kOutput = 32;
inline constexpr Field kOutputMailbox = be64(48);
inline constexpr Field kOutputLength = be32(56);
inline constexpr Field kToken = be8(60);
inline constexpr Field kDelivery = bits(be8(63), 1, 7);
inline constexpr Field kFirmwareOwns = bits(be8(63), 0);
inline constexpr uint8_t kPcieTransport = 7;
}  // namespace command_entry

/// Whether a command reached the firmware at all.
enum class Delivery : uint8_t {
  ok = 0x00,
  token_error = 0x02,
  bad_block_number = 0x03,
  output_misaligned = 0x04,
  input_misaligned = 0x05,
  firmware_error = 0x06,
  bad_input_length = 0x07,
  bad_output_length = 0x08,
  bad_type = 0x10,
};

namespace mailbox_block {
inline constexpr size_t kDataSize = 512;
inline constexpr size_t kSize = 576;
inline constexpr size_t kAlignment = 1024;
inline constexpr Field kNext = be64(560);
inline constexpr Field kNumber = be32(568);
inline constexpr Field kToken = be8(573);
}  // namespace mailbox_block

/// What all commands share.
namespace header {
inline constexpr size_t kSize = 16;
inline constexpr Field kOpcode = be16(0);
inline constexpr Field kModifier = be16(6);
inline constexpr Field kStatus = be8(0);
/// The object that is named, in the input, or that was made, in the output.
inline constexpr Field kNumber = be24(9);
}  // namespace header

/// Where contexts lie in the commands that create, change and query them.
inline constexpr size_t kContextAt = 0x10;
inline constexpr size_t kQpContextAt = 0x18;
inline constexpr size_t kRmpContextAt = 0x20;
/// The size of those commands, without the page addresses that follow in a creating one.
inline constexpr size_t kContextCommandSize = 0x110;
inline constexpr size_t kDctCommandSize = 0x80;

inline constexpr Field kKeyTranslationOctwords = be32(0x60);
inline constexpr Field kEqEventMask = be64(0x58);
inline constexpr Field kQpOptionalParameters = be32(0x10);
/// Among the further optional parameters of a transition.
inline constexpr Field kQpSetsUdpPort = bits(be32(0x10c), 2);
inline constexpr Field kXrcSrqLimit = be16(14);
inline constexpr Field kRmpModifyLimit = bits(be32(0x14), 0);
inline constexpr size_t kMulticastGidAt = 0x10;

namespace query_hca_cap {
/// The modifier names a set of capabilities. Without this bit it asks for their largest values.
inline constexpr uint16_t kCurrent = 1;
inline constexpr uint16_t kGeneralCurrent = 0 << 1 | kCurrent;
inline constexpr uint16_t kEthernetOffloads = 1 << 1 | kCurrent;
inline constexpr size_t kOutputSize = kContextAt + 0x1000;
inline constexpr Field kEthernet{kContextAt * 8 + 0x1b6, 2};
inline constexpr Field kFlowTables{kContextAt * 8 + 0x1a6, 1};
inline constexpr Field kHasEthernetOffloads{kContextAt * 8 + 0x21c, 1};
inline constexpr Field kLongestCqeSession{kContextAt * 8 + 0x5d0, 16};
inline constexpr Field kClockKhz{kContextAt * 8 + 0x4e0, 32};
}  // namespace query_hca_cap

namespace modify_cq {
inline constexpr uint16_t kModerate = 0;
inline constexpr uint16_t kResize = 1;
inline constexpr Field kFieldSelect = be32(12);
inline constexpr uint32_t kSelectPeriod = 1;
inline constexpr uint32_t kSelectCount = 2;
inline constexpr uint32_t kSelectSizeAndPages = 7;
}  // namespace modify_cq

namespace vport {
inline constexpr Field kUp = bits(be8(15), 0, 4);
inline constexpr size_t kHcaContextOutputSize = kContextAt + 512;
}  // namespace vport

namespace set_roce_address {
inline constexpr size_t kInputSize = kContextAt + 32;
inline constexpr Field kIndex = be16(8);
}  // namespace set_roce_address

}  // namespace hcasim::mlx5
