#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include <bit>
#include <cmath>

#include "driver_shim/os/errno_error.hpp"
#include "driver_shim/uverbs/direct/devx.hpp"
#include "driver_shim/uverbs/methods/methods.hpp"
#include "firmware_if/mlx5/bar.hpp"
#include "firmware_if/mlx5/cqe.hpp"
#include "firmware_if/mlx5/ethernet.hpp"

namespace hcasim::shim {
namespace {

Uar own_uar(File& file, uint32_t page) {
  require(file.doorbells().offset_of(Uar{page}).has_value());
  return Uar{page};
}

/// As much payload as a CQE of this queue can hold.
uint8_t scatter_limit(const Cq& cq) { return cq.context.cqe_size / 2; }

void read_dct(const mlx5_ib_create_qp& given, const QpRequest& wanted) {
  QpContext& context = wanted.qp.context;
  require((given.flags & ~(MLX5_QP_FLAG_TYPE_DCT | MLX5_QP_FLAG_SCATTER_CQE)) == 0, EOPNOTSUPP);
  require(context.receives == ReceiveSource::shared);
  context.dc_target = true;
  context.dc_key = given.access_key;
  context.user_index = given.uidx;
  if ((given.flags & MLX5_QP_FLAG_SCATTER_CQE) != 0 &&
      scatter_limit(*wanted.receive_cq) == kMaxScatterToCqe)
    context.responder_scatter = kMaxScatterToCqe;
}

CqeCompression compression_of(uint8_t format) {
  switch (format) {
    case MLX5_IB_CQE_RES_FORMAT_HASH: return CqeCompression::hash;
    case MLX5_IB_CQE_RES_FORMAT_CSUM: return CqeCompression::checksum;
    case MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX: return CqeCompression::checksum_and_index;
    default: fail(EINVAL);
  }
}

/// Tells libmlx5 how to turn a CQE's timestamp into nanoseconds. The adapter's clock started at 0.
void publish_clock(File& file) {
  // The page is never brought up to date, so the scale is coarse enough not to overflow for days.
  constexpr uint32_t kShift = 16;
  constexpr uint32_t kCommandShift = 8;
  const double cycle_ns = 1000 / file.device().config().core_clock_mhz;
  const mlx5_ib_clock_info clock{
      .mult = static_cast<uint32_t>(std::lround(cycle_ns * (1U << kShift))),
      .shift = kShift,
      .mask = ~uint64_t{0} >> 1};
  file.doorbells().store((MLX5_IB_MMAP_CLOCK_INFO << kCommandShift) * kPageSize, bytes_of(clock));
}

mlx5_packet_pacing_caps pacing_caps(const IbDevice& device) {
  if (!device.ethernet()) return {};
  return {.qp_rate_limit_min = mlx5::rate_table::kLeastKbps,
          .qp_rate_limit_max = mlx5::rate_table::most_kbps(device.config().link_gbps),
          .supported_qpts = 1U << IB_UVERBS_QPT_RAW_PACKET,
          .cap_flags = MLX5_IB_PP_SUPPORT_BURST};
}

class Mlx5Abi final : public ProviderAbi {
 public:
  unsigned version() const override { return MLX5_IB_UVERBS_ABI_VERSION; }

  /// libmlx5 uses two BlueFlame registers of each page.
  DoorbellDirectory doorbell_layout() const override {
    constexpr uint16_t kFirst = mlx5::kBlueFlameRegisters;
    constexpr uint16_t kBuffer = kBlueFlameRegisterSize / 2;
    return {.group_size = kPageSize,
            .register_count = 5,
            .registers = {{{kFirst, 8, true},
                           {kFirst + kBuffer, 8, true},
                           {kFirst + 2 * kBuffer, 8, true},
                           {kFirst + 3 * kBuffer, 8, true},
                           {mlx5::kCqDoorbell, 8, false}}}};
  }

  void describe_limits(const Limits& limits,
                       ib_uverbs_ex_query_device_resp& device) const override {
    // What fits in 512 bytes beside the control and the remote address segments.
    device.base.max_sge =
        std::min<uint32_t>(limits.max_receive_wqe_bytes, 512 - 2 * kSegmentSize) / kSegmentSize;
    if (device.raw_packet_caps != 0)
      device.raw_packet_caps |= IB_UVERBS_RAW_PACKET_CAP_CVLAN_STRIPPING;
    device.base.page_size_cap = ~uint64_t{kPageSize - 1};
    device.timestamp_mask = ~uint64_t{0} >> 1;
    device.cq_moderation_caps.max_cq_moderation_period = 0xfff;
  }

  void answer_context(File& file, Request& request) override {
    const auto given = request.provider_in<mlx5_ib_alloc_ucontext_req_v2>();
    require((given.flags & ~MLX5_IB_ALLOC_UCTX_DEVX) == 0 &&
                (given.lib_caps & MLX5_LIB_CAP_DYN_UAR) != 0 && given.max_cqe_version >= 1,
            EOPNOTSUPP);
    const Limits& limits = file.device().facts().limits;
    publish_clock(file);
    if (given.flags != 0) file.enable_devx(std::make_unique<Devx>(file));
    request.provider_out(mlx5_ib_alloc_ucontext_resp{
        .qp_tab_size = 1U << limits.log_max_qps,
        .bf_reg_size = kBlueFlameRegisterSize,
        .cache_line_size = 64,
        .max_sq_desc_sz = limits.max_send_wqe_bytes,
        .max_rq_desc_sz = limits.max_receive_wqe_bytes,
        .max_send_wqebb = 1U << limits.log_max_queue_size,
        .max_recv_wr = 1U << limits.log_max_queue_size,
        .max_srq_recv_wr = 1U << limits.log_max_srq_size,
        .num_ports = 1,
        .response_length = sizeof(mlx5_ib_alloc_ucontext_resp),
        .cqe_version = 1,
        .cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
        .eth_min_inline = static_cast<uint8_t>(
            limits.needs_inline_header ? MLX5_USER_INLINE_MODE_L2 : MLX5_USER_INLINE_MODE_NONE),
        .clock_info_versions = 1U << MLX5_IB_CLOCK_INFO_V1,
        .log_uar_size = kLogPageSize,
        .num_uars_per_page = 1});
  }

  void answer_device(const IbDevice& device, Request& request, uint64_t rss_fields) override {
    request.provider_out(mlx5_ib_query_device_resp{
        .response_length = sizeof(mlx5_ib_query_device_resp),
        .rss_caps = {rss_fields,
                     static_cast<uint8_t>(rss_fields != 0 ? MLX5_RX_HASH_FUNC_TOEPLITZ : 0)},
        .cqe_comp_caps = {mlx5::cqe::kCompressor.session_size,
                          MLX5_IB_CQE_RES_FORMAT_HASH | MLX5_IB_CQE_RES_FORMAT_CSUM |
                              MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX},
        .packet_pacing_caps = pacing_caps(device),
        .flags = MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_COMP |
                 MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD |
                 MLX5_IB_QUERY_DEV_RESP_FLAGS_SCAT2CQE_DCT});
  }
  void answer_pd(Request& request, Pdn pd) override {
    request.provider_out(mlx5_ib_alloc_pd_resp{.pdn = raw(pd)});
  }

  void answer_address(Request& request, const Path& path) override {
    mlx5_ib_create_ah_resp response{.response_length = sizeof response};
    be48(0).set(response.dmac, path.dmac);
    request.provider_out(response);
  }

  QueueAddresses read_cq(File& file, const Request& request, CqContext& context) override {
    const auto given = request.provider_in<mlx5_ib_create_cq>();
    require(given.cqe_size == 64 || given.cqe_size == 128);
    // The adapter always writes all of a 128-byte entry, so padding asks for nothing more.
    const uint32_t padding = given.flags & MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD;
    require(given.flags - padding == MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX &&
                (padding == 0 || given.cqe_size == 128),
            EOPNOTSUPP);
    context.cqe_size = given.cqe_size;
    if (given.cqe_comp_en == 1) context.compression = compression_of(given.cqe_comp_res_format);
    context.uar = own_uar(file, given.uar_page_index);
    return {given.buf_addr, given.db_addr};
  }
  uint64_t read_resized_cq(const Request& request) override {
    return request.provider_in<mlx5_ib_resize_cq>().buf_addr;
  }
  void answer_cq(Request& request, Cqn cq) override {
    request.provider_out(mlx5_ib_create_cq_resp{.cqn = raw(cq)});
  }

  QueueAddresses read_srq(const Request& request, SrqContext& context) override {
    const auto given = request.provider_in<mlx5_ib_create_srq>();
    context.user_index = given.uidx;
    return {given.buf_addr, given.db_addr};
  }
  void answer_srq(Request& request, Srqn srq) override {
    request.provider_out(mlx5_ib_create_srq_resp{.srqn = raw(srq)});
  }

  /// mlx5_ib keeps keys in stock, with room for 4, 8, 16 or more pages.
  bool renews_key(uint64_t old_pages, uint64_t new_pages) const override {
    return new_pages > std::bit_ceil(std::max<uint64_t>(old_pages, 4));
  }

  QueueAddresses read_qp(File& file, const Request& request, const QpRequest& wanted) override {
    constexpr uint32_t kKnownFlags = MLX5_QP_FLAG_SIGNATURE | MLX5_QP_FLAG_SCATTER_CQE |
                                     MLX5_QP_FLAG_ALLOW_SCATTER_CQE | MLX5_QP_FLAG_UAR_PAGE_INDEX |
                                     MLX5_QP_FLAG_TYPE_DCI;
    Qp& qp = wanted.qp;
    QpContext& context = qp.context;
    context.has_send_queue = false;
    if (qp.type == IB_UVERBS_QPT_XRC_TGT) return {};

    const auto given = request.provider_in<mlx5_ib_create_qp>();
    const bool is_dc = context.service == Service::dc;
    if (is_dc && (given.flags & MLX5_QP_FLAG_TYPE_DCT) != 0) {
      read_dct(given, wanted);
      return {};
    }
    require(is_dc == ((given.flags & MLX5_QP_FLAG_TYPE_DCI) != 0));
    const bool is_raw = context.service == Service::raw;
    const uint32_t raw_flags =
        is_raw ? MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC | MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC : 0;
    require((given.flags & ~(kKnownFlags | raw_flags)) == 0 &&
                (given.flags & MLX5_QP_FLAG_UAR_PAGE_INDEX) != 0,
            EOPNOTSUPP);
    const Limits& limits = file.device().facts().limits;
    const auto log_size = [&limits](uint32_t count) {
      require(std::has_single_bit(count) && count <= 1U << limits.log_max_queue_size);
      return std::countr_zero(count);
    };
    context.uar = own_uar(file, given.bfreg_index);
    context.user_index = given.uidx;
    context.signed_wqes = (given.flags & MLX5_QP_FLAG_SIGNATURE) != 0;
    context.has_send_queue = given.sq_wqe_count != 0;
    if (context.has_send_queue) context.log_sq_size = log_size(given.sq_wqe_count);
    require(context.receives == ReceiveSource::own || given.rq_wqe_count == 0);
    if (context.receives == ReceiveSource::own && given.rq_wqe_count == 0)
      context.receives = ReceiveSource::none;
    if (context.receives == ReceiveSource::own) {
      require(given.rq_wqe_shift >= 4 &&
              given.rq_wqe_shift < std::bit_width(uint32_t{limits.max_receive_wqe_bytes}));
      context.log_rq_size = log_size(given.rq_wqe_count);
      context.log_rq_stride = given.rq_wqe_shift;
      qp.capacity.max_recv_wr = given.rq_wqe_count;
      qp.capacity.max_recv_sge =
          (1U << given.rq_wqe_shift) / kSegmentSize - (context.signed_wqes ? 1 : 0);
    }

    if ((given.flags & MLX5_QP_FLAG_SCATTER_CQE) != 0) {
      // `--check` would not see the provider copy a message out of its CQE.
      if ((qp.type == IB_UVERBS_QPT_RC || qp.type == IB_UVERBS_QPT_UC) &&
          !file.process().is_checked())
        context.responder_scatter = scatter_limit(*wanted.receive_cq);
      // An unsignalled read has no CQE for its data, so this needs all to be signalled, or a
      // promise.
      qp.asks_for_data_in_cqes = (given.flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE) != 0;
      if ((qp.type == IB_UVERBS_QPT_RC || is_dc) && (qp.signals_all || qp.asks_for_data_in_cqes)) {
        context.requester_scatter = scatter_limit(*wanted.send_cq);
      }
    }
    return {given.buf_addr, given.db_addr,
            is_raw ? std::optional<uint64_t>(given.sq_buf_addr) : std::nullopt,
            is_raw ? kPageSize : kRingOffsetUnit};
  }

  void answer_dct(Request& request, Qpn dct) override {
    request.provider_out(mlx5_ib_modify_qp_resp{.response_length = sizeof(mlx5_ib_modify_qp_resp),
                                                .dctn = raw(dct)});
  }

  void read_raw_qp(const Request& request, RawQpParts& parts) override {
    const uint32_t flags = request.provider_in<mlx5_ib_create_qp>().flags;
    parts.own_unicast = (flags & MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC) != 0;
    parts.own_multicast = (flags & MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC) != 0;
  }
  RateLimit read_rate_limit(const Request& request) override {
    const uint32_t kbps = request.command<ib_uverbs_ex_modify_qp>().rate_limit;
    const auto burst = request.in_or_zero<mlx5_ib_modify_qp>(UVERBS_ATTR_UHW_IN).burst_info;
    require(kbps != 0 || (burst.max_burst_sz == 0 && burst.typical_pkt_sz == 0));
    return {kbps, burst.max_burst_sz};
  }
  void answer_raw_qp(Request& request, const RawQpNumbers& numbers) override {
    const uint32_t sends =
        numbers.tis ? MLX5_IB_CREATE_QP_RESP_MASK_TISN | MLX5_IB_CREATE_QP_RESP_MASK_SQN : 0;
    const uint32_t receives =
        numbers.tir ? MLX5_IB_CREATE_QP_RESP_MASK_TIRN | MLX5_IB_CREATE_QP_RESP_MASK_RQN : 0;
    request.provider_out(mlx5_ib_create_qp_resp{.comp_mask = sends | receives,
                                                .tirn = numbers.tir.value_or(0),
                                                .tisn = numbers.tis.value_or(0),
                                                .rqn = raw(numbers.receive_queue.value_or(Qpn{})),
                                                .sqn = raw(numbers.qp)});
  }

  bool serve(File& file, Request& request) override {
    if (serve_device_memory(file, request)) return true;
    if (request.object() != MLX5_IB_OBJECT_UAR) return file.serve_devx(request);
    if (request.method() == MLX5_IB_METHOD_UAR_OBJ_DESTROY) {
      file.destroy<UarObject>(request.value(MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE));
      return true;
    }
    if (request.method() != MLX5_IB_METHOD_UAR_OBJ_ALLOC) return false;
    const auto uar = std::make_shared<UarObject>();
    uar->number = file.device().driver().create_uar();
    request.out_value(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, file.add(uar));
    const uint64_t offset = file.doorbells().add(uar->number, {mlx5::uar_address(uar->number)});
    request.out(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, offset);
    request.out(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, kPageSize);
    request.out(MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, raw(uar->number));
    return true;
  }
};

}  // namespace

std::unique_ptr<ProviderAbi> make_mlx5_abi() { return std::make_unique<Mlx5Abi>(); }

}  // namespace hcasim::shim
