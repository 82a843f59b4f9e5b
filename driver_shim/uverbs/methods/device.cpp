#include <infiniband/verbs.h>

#include "driver_shim/uverbs/methods/methods.hpp"
#include "firmware_if/mlx5/ethernet.hpp"

namespace hcasim::shim {
namespace {

constexpr uint32_t kMellanox = 0x02c9;
/// What fits in a WQE of 512 bytes.
constexpr uint32_t kMostSgesOfRead = 30;

uint32_t numbers_from(uint32_t first, uint8_t log_end) {
  return std::max(1U << log_end, first) - first;
}

/// The `active_speed` of a link of four lanes: SDR, DDR, QDR, FDR10, FDR, EDR, HDR or NDR.
uint8_t lane_speed(const IbDevice& device) {
  constexpr double kQdr = 32;
  // Linux calls 40 Gb/s of Ethernet QDR, by the rate of its signals.
  const double rate = device.config().link_gbps;
  const double gbps = device.ethernet() && rate == 40 ? kQdr : rate;
  constexpr std::array kLinkGbps{8, 16, 32, 40, 56, 100, 200};
  return 1U << (std::ranges::lower_bound(kLinkGbps, gbps) - kLinkGbps.begin());
}

ib_uverbs_gid_entry gid_entry(const IbDevice& device, uint32_t index) {
  const GidEntry& entry = device.config().gids[index];
  const uint32_t roce = entry.roce_v2 ? IB_UVERBS_GID_TYPE_ROCE_V2 : IB_UVERBS_GID_TYPE_ROCE_V1;
  ib_uverbs_gid_entry answer{.gid_index = index,
                             .port_num = 1,
                             .gid_type = device.ethernet() ? roce : uint32_t{IB_UVERBS_GID_TYPE_IB},
                             .netdev_ifindex = device.ethernet() ? kLoopbackIndex : 0};
  std::memcpy(answer.gid, entry.gid.data(), entry.gid.size());
  return answer;
}

}  // namespace

ib_uverbs_ex_query_device_resp describe_device(IbDevice& device) {
  const auto& [firmware, limits, port] = device.facts();
  ib_uverbs_ex_query_device_resp all{};
  ib_uverbs_query_device_resp& base = all.base;
  base.fw_ver = uint64_t{firmware.major} << 32 | uint32_t{firmware.minor} << 16 | firmware.patch;
  base.node_guid = base.sys_image_guid = htobe64(port.guid);
  base.vendor_id = kMellanox;
  base.vendor_part_id = device.config().part_id;
  base.device_cap_flags = IBV_DEVICE_PORT_ACTIVE_EVENT | IBV_DEVICE_SYS_IMAGE_GUID |
                          IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_MEM_WINDOW |
                          IBV_DEVICE_MEM_WINDOW_TYPE_2B | IBV_DEVICE_XRC |
                          IBV_DEVICE_MEM_MGT_EXTENSIONS;
  if (device.ethernet()) {
    base.device_cap_flags |= IBV_DEVICE_RAW_IP_CSUM | IBV_DEVICE_MANAGED_FLOW_STEERING;
    all.raw_packet_caps = IBV_RAW_PACKET_CAP_IP_CSUM;
  }
  base.max_mr_size = std::numeric_limits<uint64_t>::max();
  base.max_qp = numbers_from(first_qpn(port, limits), limits.log_max_qps);
  base.max_qp_wr = 1U << limits.log_max_queue_size;
  base.max_cq = 1U << limits.log_max_cqs;
  base.max_cqe = (1U << limits.log_max_cq_size) - 1;
  base.max_mr = base.max_mw = numbers_from(first_key_index(port, limits), limits.log_max_keys);
  base.max_pd = 1U << limits.log_max_pds;
  base.max_qp_rd_atom = base.max_qp_init_rd_atom = 1U << limits.log_max_reads;
  base.max_res_rd_atom = base.max_qp_rd_atom * base.max_qp;
  base.atomic_cap = IBV_ATOMIC_HCA;
  base.max_mcast_grp = 8192;
  base.max_mcast_qp_attach = 240;
  base.max_total_mcast_qp_attach = base.max_mcast_grp * base.max_mcast_qp_attach;
  base.max_ah = std::numeric_limits<int32_t>::max();
  base.max_srq = 1U << limits.log_max_srqs;
  base.max_srq_wr = (1U << limits.log_max_srq_size) - 1;
  base.max_srq_sge = limits.max_receive_wqe_bytes / kSegmentSize - 1;
  base.max_pkeys = device.pkey_table_size();
  base.local_ca_ack_delay = 16;
  base.phys_port_cnt = 1;
  all.hca_core_clock = static_cast<uint64_t>(device.config().core_clock_mhz * 1000);
  all.device_cap_flags_ex = base.device_cap_flags;
  all.cq_moderation_caps.max_cq_moderation_count = 0xffff;
  if (has_rss(device)) {
    all.max_wq_type_rq = base.max_qp;
    all.rss_caps = {.supported_qpts = 1U << IBV_QPT_RAW_PACKET,
                    .max_rwq_indirection_tables = 0xffff,
                    .max_rwq_indirection_table_size = 1U << mlx5::rqt::kMaxLogSize};
  }
  device.abi().describe_limits(limits, all);
  base.max_sge_rd = std::min(base.max_sge, kMostSgesOfRead);
  return all;
}

void get_context(File& file, Request& request) {
  require(!file.has_context);
  file.device().abi().answer_context(file, request);
  request.out(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, uint32_t{1});
  request.out(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT,
              uint64_t{IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS});
  file.has_context = true;
}

void alloc_async_events(File& file, Request& request) {
  require(!file.async_events);
  const EventFile& events = file.async_events.emplace(file.process());
  request.out_value(UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, events.fd());
}

void query_device(File& file, Request& request) {
  request.respond(describe_device(file.device()).base);
}

void query_device_ex(File& file, Request& request) {
  require(request.command<ib_uverbs_ex_query_device>().comp_mask == 0);
  ib_uverbs_ex_query_device_resp response = describe_device(file.device());
  response.max_dm_size = file.device().config().device_memory;
  response.response_length = std::min(sizeof response, request.room(UVERBS_ATTR_CORE_OUT));
  request.respond(response);
  file.device().abi().answer_device(file.device(), request,
                                    has_rss(file.device()) ? kRssFields : 0);
}

ib_uverbs_query_port_resp describe_port(IbDevice& device) {
  constexpr uint8_t kFourLanes = 2;
  constexpr uint8_t kPolling = 2;
  constexpr uint8_t kLinkUp = 5;
  const bool up = device.driver().link_up();
  ib_uverbs_query_port_resp port{};
  port.state = up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
  port.phys_state = up ? kLinkUp : kPolling;
  port.active_mtu = device.active_mtu();
  port.max_mtu = device.ethernet() ? uint8_t{IBV_MTU_4096} : port.active_mtu;
  port.max_msg_sz = 1U << device.facts().limits.log_max_message;
  port.gid_tbl_len = device.gid_table_size();
  port.pkey_tbl_len = device.pkey_table_size();
  port.max_vl_num = 1;
  port.active_width = kFourLanes;
  port.active_speed = lane_speed(device);
  if (device.ethernet()) {
    port.link_layer = IBV_LINK_LAYER_ETHERNET;
    port.port_cap_flags = IB_UVERBS_PCF_IP_BASED_GIDS | IB_UVERBS_PCF_CM_SUP;
    port.flags = IB_UVERBS_QPF_GRH_REQUIRED;
  } else {
    port.link_layer = IBV_LINK_LAYER_INFINIBAND;
    port.lid = device.facts().port.lid;
    port.lmc = device.facts().port.lmc;
    port.sm_lid = 1;
    port.subnet_timeout = 18;
  }
  return port;
}

void query_port(File& file, Request& request) {
  require(request.value(UVERBS_ATTR_QUERY_PORT_PORT_NUM) == 1);
  request.out(UVERBS_ATTR_QUERY_PORT_RESP,
              ib_uverbs_query_port_resp_ex{.legacy_resp = describe_port(file.device())});
}

void query_gid(File& file, Request& request) {
  const IbDevice& device = file.device();
  const uint64_t index = request.value(UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX);
  require(request.value(UVERBS_ATTR_QUERY_GID_ENTRY_PORT) == 1 && index < device.gid_table_size() &&
          request.in_or_zero<uint32_t>(UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS) == 0);
  require(index < device.config().gids.size(), ENODATA);
  request.out(UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, gid_entry(device, index));
}

void query_gid_table(File& file, Request& request) {
  const uint64_t entry_size = request.value(UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE);
  const uint64_t count = file.device().config().gids.size();
  require(entry_size != 0 &&
          count <= request.room(UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES) / entry_size &&
          request.in_or_zero<uint32_t>(UVERBS_ATTR_QUERY_GID_TABLE_FLAGS) == 0);
  std::vector<uint8_t> table(count * entry_size);
  for (uint32_t index = 0; index < count; ++index) {
    const ib_uverbs_gid_entry entry = gid_entry(file.device(), index);
    std::memcpy(&table[index * entry_size], &entry, std::min<size_t>(entry_size, sizeof entry));
  }
  request.out_bytes(UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, table);
  request.out(UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, count);
}

}  // namespace hcasim::shim
