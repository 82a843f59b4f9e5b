// What the adapter says that it can do. A bit is set only for what the model does.

#include "model/firmware/mlx5/call.hpp"

namespace hcasim::mlx5 {
namespace {

using enum CommandStatus;

/// The sets of capabilities, as the upper bits of the modifier name them.
enum class CapabilitySet : uint16_t {
  general = 0,
  ethernet_offloads = 1,
  atomic = 3,
  roce = 4,
  flow_tables = 7,
  qos = 0xc,
  device_memory = 0xf,
  last = 0x20
};

using CapabilityBytes = std::array<uint8_t, query_hca_cap::kOutputSize>;

constexpr Field kLogMaxQps{kContextAt * 8 + 0x9b, 5};
constexpr Field kAtomicByteOrder{kContextAt * 8 + 0x40, 2};

/// Fields are counted from the start of the set, and named as in the vendor's tables.
void general_capabilities(const Call& call, Bytes set) {
  using namespace query_hca_cap;
  const AdapterProfile& profile = call.blocks.profile;
  pack(limits_layout, profile.limits, set);
  for (const Field field : {kEthernet, kFlowTables, kHasEthernetOffloads})
    field.set(call.output, call.on_ethernet());
  kClockKhz.set(call.output, profile.core_clock_mhz * 1000);
  kLongestCqeSession.set(call.output, call.blocks.profile.family->compressor->session_size);
  // An SQ sends only Ethernet frames. Linux 6.12 makes one wherever it can, to test write
  // combining.
  const uint32_t log_max_sqs = call.on_ethernet() ? profile.limits.log_max_qps : 0;

  const auto values = std::to_array<std::pair<Field, uint64_t>>({
      {{0xe0, 8}, 16},                                   // log_max_eq_sz
      {{0xfc, 4}, 7},                                    // log_max_eq
      {{0x100, 8}, 4},                                   // max_indirection
      {{0x108, 1}, 1},                                   // fixed_buffer_size
      {{0x109, 7}, 48},                                  // log_max_mrw_sz
      {{0x11a, 6}, 16},                                  // log_max_klm_list_size
      {{0x12a, 6}, profile.limits.log_max_reads},        // log_max_ra_req_dc
      {{0x13a, 6}, profile.limits.log_max_reads},        // log_max_ra_res_dc
      {{0x151, 1}, call.on_ethernet()},                  // rts2rts_qp_udp_sport
      {{0x161, 1}, profile.congestion.enabled()},        // cc_query_allowed
      {{0x180, 1}, 1},                                   // out_of_seq_cnt
      {{0x182, 1}, 1},                                   // retransmission_q_counters
      {{0x184, 1}, 1},                                   // modify_rq_counter_set_id
      {{0x186, 10}, 0xff},                               // max_qp_cnt
      {{0x1a8, 1}, profile.device_memory != 0},          // device_memory
      {{0x1ab, 5}, 16},                                  // local_ca_ack_delay
      {{0x1b1, 1}, 1},                                   // enhanced_error_q_counters
      {{0x1e0, 16}, 0xffff},                             // stat_rate_support
      {{0x200, 1}, 1},                                   // compact_address_vector
      {{0x20c, 1}, 1},                                   // dc_req_scat_data_cqe
      {{0x214, 1}, 1},                                   // wq_signature
      {{0x215, 1}, 1},                                   // sctr_data_cqe
      {{0x21a, 1}, 1},                                   // dct
      {{0x21b, 1}, call.on_ethernet()},                  // qos
      {{0x21d, 1}, call.on_ethernet()},                  // roce
      {{0x21e, 1}, 1},                                   // atomic
      {{0x220, 1}, 1},                                   // cq_oi
      {{0x221, 1}, 1},                                   // cq_resize
      {{0x222, 1}, 1},                                   // cq_moderation
      {{0x228, 1}, 1},                                   // block_lb_mc
      {{0x231, 1}, 1},                                   // imaicl: windows and indirect keys
      {{0x23c, 4}, 0xf},                                 // xrc, ud, uc, rc
      {{0x252, 1}, 1},                                   // umem_uid_0
      {{0x258, 8}, kLogPageSize},                        // log_pg_sz
      {{0x260, 1}, 1},                                   // bf
      {{0x266, 1}, 1},                                   // mkey_by_name
      {{0x2d0, 16}, profile.limits.max_send_wqe_bytes},  // max_wqe_sz_sq_dc
      {{0x2e7, 25}, 240},                                // max_qp_mcg
      {{0x318, 8}, 21},                                  // log_max_mcg
      {{0x323, 5}, 16},                                  // log_max_transport_domain
      {{0x33b, 5}, 16},                                  // log_max_xrcd
      {{0x363, 5}, profile.limits.log_max_qps},          // log_max_rq
      {{0x36b, 5}, log_max_sqs},                         // log_max_sq
      {{0x373, 5}, 16},                                  // log_max_tir
      {{0x37b, 5}, 16},                                  // log_max_tis
      {{0x383, 5}, profile.limits.log_max_srqs},         // log_max_rmp
      {{0x38b, 5}, 16},                                  // log_max_rqt
      {{0x393, 5}, rqt::kMaxLogSize},                    // log_max_rqt_size
      {{0x3db, 5}, profile.limits.log_max_queue_size},   // log_max_wq_sz
      {{0x3eb, 5}, 12},                                  // log_max_vlan_list
      {{0x3f3, 5}, 14},                                  // log_max_current_mc_list
      {{0x3fb, 5}, 7},                                   // log_max_current_uc_list
      {{0x463, 5}, 15},                                  // log_max_uctx
      {{0x46b, 5}, 15},                                  // log_max_umem
      {{0x4c0, 32}, static_cast<uint64_t>(profile.core_clock_mhz)},  // device_frequency_mhz
      {{0x5bd, 1}, 1},                                               // cqe_128_always
  });
  for (const auto& [field, value] : values) field.set(set, value);
  if ((call.modifier() & kCurrent) != 0) kLogMaxQps.set(call.output, call.resources.log_max_qps);
}

void atomic_capabilities(Bytes set) {
  // Compare-and-swap and fetch-and-add, plain and masked.
  constexpr uint32_t kOperations = 0xf;
  constexpr uint32_t kSizes = 4 | 8;
  Field{0x40, 2}.set(set, 1);  // 8-byte operands are in the host's byte order.
  Field{0x46, 1}.set(set, 1);
  Field{0x90, 16}.set(set, kOperations);
  Field{0xb0, 16}.set(set, kSizes);  // atomic_size_qp
  Field{0xd0, 16}.set(set, kSizes);  // atomic_size_dc
}

void roce_capabilities(const AdapterProfile& profile, Bytes set) {
  Field{0x4, 1}.set(set, 1);                             // sw_r_roce_src_udp_port
  Field{0x8c, 4}.set(set, 0x6);                          // l3_type: IPv4 and IPv6
  Field{0x98, 8}.set(set, profile.roce_v2 ? 0x5 : 0x1);  // roce_version: bit 0 is v1, bit 2 is v2
  Field{0xb0, 16}.set(set, kRoceV2Port);                 // r_roce_dest_udp_port
  Field{0xc0, 16}.set(set, 0xffff);                      // r_roce_max_src_udp_port
  Field{0xd0, 16}.set(set, 0xc000);                      // r_roce_min_src_udp_port
  Field{0xf0, 16}.set(set, kGidTableSize);               // roce_address_table_size
}

void qos_capabilities(const Port& port, Bytes set) {
  Field{0x0, 1}.set(set, 1);  // packet_pacing
  Field{0x5, 1}.set(set, 1);  // packet_pacing_burst_bound
  Field{0x6, 1}.set(set,
                    1);  // packet_pacing_typical_size: a hint, which exact pacing does not need
  Field{0x40, 32}.set(set, rate_table::most_kbps(port.gbps()));
  Field{0x60, 32}.set(set, rate_table::kLeastKbps);
  Field{0x90, 16}.set(set, rate_table::kEntries);
}

void device_memory_capabilities(const AdapterProfile& profile, Bytes set) {
  Field{0x0, 1}.set(set, 1);                                  // memic
  Field{0x2b, 5}.set(set, kLogMemicBlock);                    // log_min_memic_alloc_size
  Field{0x38, 8}.set(set, kLogPageSize - kLogMemicBlock);     // log_max_memic_addr_alignment
  Field{0x40, 64}.set(set, registers::kDeviceMemory.offset);  // memic_bar_start_addr
  Field{0x80, 32}.set(set, registers::kDeviceMemory.size);    // memic_bar_size
  Field{0xa0, 32}.set(set, profile.device_memory);            // max_memic_size
}

void flow_table_capabilities(Bytes set) {
  const auto values = std::to_array<std::pair<Field, uint64_t>>({
      {{0x0, 1}, 1},                        // ft_support
      {{0x3, 4}, 0xf},                      // entries, the root and a table's miss can be changed
      {{0x15, 1}, 1},                       // ignore_flow_level
      {{0x22, 6}, flow::kMaxLogTableSize},  // log_max_ft_size
      {{0x38, 8}, 0xff},                    // max_ft_level
      {{0x78, 8}, 16},                      // log_max_ft_num
      {{0x98, 8}, 16},                      // log_max_destination
      {{0xb8, 8}, flow::kMaxLogTableSize},  // log_max_flow
      {{0x100, 32}, 0xfe0dfc00},            // ft_field_support: the outer headers of a FlowKey
  });
  // For received frames, and for the sniffers of both directions.
  for (const size_t table_type_at : {0x40, 0xc0, 0x180}) {
    for (const auto& [field, value] : values) field.set(set.subspan(table_type_at), value);
  }
}

/// A set that the model has nothing of reads as zeros.
CommandStatus fill_set(const Call& asked, uint16_t modifier, CapabilityBytes& output) {
  using enum CapabilitySet;
  std::array<uint8_t, header::kSize> input{};
  header::kModifier.set(input, modifier);
  const Call call{input, output, asked.blocks, asked.resources};
  const Bytes set = call.output.subspan(kContextAt);
  const auto which = static_cast<CapabilitySet>(modifier >> 1);
  if (which == general) {
    general_capabilities(call, set);
  } else if (which == atomic) {
    atomic_capabilities(set);
  } else if (which == ethernet_offloads && call.on_ethernet()) {
    pack(offloads_layout, call.blocks.profile.limits, set);
  } else if (which == roce && call.on_ethernet()) {
    roce_capabilities(call.blocks.profile, set);
  } else if (which == qos && call.on_ethernet()) {
    qos_capabilities(call.port(), set);
  } else if (which == flow_tables && call.on_ethernet()) {
    flow_table_capabilities(set);
  } else if (which == device_memory && call.blocks.profile.device_memory != 0) {
    device_memory_capabilities(call.blocks.profile, set);
  } else if (which > last) {
    return bad_parameter;
  }
  return ok;
}

CommandStatus describe_set(const Call& call) {
  if (call.output.size() < kContextCommandSize) return bad_output_length;
  CapabilityBytes output{};
  const CommandStatus status = fill_set(call, call.modifier(), output);
  std::copy_n(output.begin(), std::min(output.size(), call.output.size()), call.output.begin());
  return status;
}

/// Before the first QP is made.
CommandStatus limit_qps(const Call& call, uint8_t log_count) {
  Resources& resources = call.resources;
  if (log_count == resources.log_max_qps) return ok;
  Limits limits = call.blocks.profile.limits;
  if (log_count > std::exchange(limits.log_max_qps, log_count) || !resources.qps.used().empty())
    return bad_parameter;
  resources.log_max_qps = log_count;
  resources.qps = {first_qpn(call.port().identity(), limits), 1U << log_count};
  return ok;
}

/// The number of QPs can be lowered. The rest can only be set to what it is.
CommandStatus change_set(const Call& call) {
  if (call.input.size() < kContextCommandSize) return bad_input_length;
  CapabilityBytes current{};
  const CommandStatus status = fill_set(call, call.modifier(), current);
  if (status != ok) return status;
  const auto which = static_cast<CapabilitySet>(call.modifier() >> 1);
  // Linux gives only the field that it wants.
  if (which == CapabilitySet::atomic)
    return kAtomicByteOrder.get(call.input) == kAtomicByteOrder.get(current) ? ok : bad_parameter;
  const bool general = which == CapabilitySet::general;
  if (general) kLogMaxQps.set(current, kLogMaxQps.get(call.input));
  if (!std::ranges::equal(call.input.first(kContextCommandSize).subspan(kContextAt),
                          ConstBytes(current).first(kContextCommandSize).subspan(kContextAt)))
    return bad_parameter;
  return general ? limit_qps(call, kLogMaxQps.get<uint8_t>(call.input)) : ok;
}

}  // namespace

std::span<const Row> capability_commands() {
  static constexpr auto kRows = std::to_array<Row>({
      {Command::query_hca_cap, "query_hca_cap", describe_set},
      {Command::set_hca_cap, "set_hca_cap", change_set},
  });
  return kRows;
}

}  // namespace hcasim::mlx5
