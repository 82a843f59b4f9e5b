#include <rdma/mlx4-abi.h>

#include <bit>

#include "driver_shim/os/errno_error.hpp"
#include "driver_shim/uverbs/file.hpp"
#include "firmware_if/mlx4/bar.hpp"

namespace hcasim::shim {
namespace {

/// The send queue keeps 2 KiB and one WQE unused, which the adapter may prefetch.
constexpr uint32_t kSpareSendWqes = 2048 / 64 + 1;

class Mlx4Abi final : public ProviderAbi {
 public:
  explicit Mlx4Abi(uint8_t cqe_size) : cqe_size_(cqe_size) {}

  unsigned version() const override { return MLX4_IB_UVERBS_ABI_VERSION; }

  /// libmlx4 maps its UAR at offset 0 and the BlueFlame page after it.
  DoorbellDirectory doorbell_layout() const override {
    return {.group_size = 2 * kPageSize,
            .register_count = 4,
            .registers = {{{mlx4::kSendDoorbell, 4, false},
                           {kPageSize, 8, true},
                           {kPageSize + kBlueFlameRegisterSize / 2, 8, true},
                           {mlx4::kCqDoorbell, 8, false}}}};
  }

  void describe_limits(const Limits& limits,
                       ib_uverbs_ex_query_device_resp& device) const override {
    device.base.max_qp_wr -= kSpareSendWqes;
    device.base.max_sge = limits.max_receive_wqe_bytes / kSegmentSize;
    device.base.page_size_cap = UINT32_MAX & ~(kPageSize - 1);
    device.timestamp_mask = (uint64_t{1} << 48) - 1;
    device.cq_moderation_caps.max_cq_moderation_period = 0xffff;
  }

  void answer_context(File& file, Request& request) override {
    const auto uar = std::make_shared<UarObject>();
    uar->number = file.device().driver().create_uar();
    file.add(uar);
    file.doorbells().add(uar->number,
                         {mlx4::uar_address(uar->number), mlx4::blueflame_address(uar->number)});
    file.default_uar = uar->number;
    request.provider_out(mlx4_ib_alloc_ucontext_resp{
        .dev_caps = cqe_size_ != 32 ? static_cast<uint32_t>(MLX4_USER_DEV_CAP_LARGE_CQE) : 0U,
        .qp_tab_size = 1U << file.device().facts().limits.log_max_qps,
        .bf_reg_size = kBlueFlameRegisterSize,
        .bf_regs_per_page = kPageSize / kBlueFlameRegisterSize,
        .cqe_size = cqe_size_});
  }

  void answer_device(const IbDevice& /*device*/, Request& request,
                     uint64_t /*rss_fields*/) override {
    request.provider_out(mlx4_uverbs_ex_query_device_resp{
        .response_length = sizeof(mlx4_uverbs_ex_query_device_resp)});
  }
  void answer_pd(Request& request, Pdn pd) override {
    request.provider_out(mlx4_ib_alloc_pd_resp{.pdn = raw(pd)});
  }
  /// libmlx4 makes its address handles by itself.
  void answer_address(Request& /*request*/, const Path& /*path*/) override { fail(EOPNOTSUPP); }

  QueueAddresses read_cq(File& file, const Request& request, CqContext& context) override {
    const auto given = request.provider_in<mlx4_ib_create_cq>();
    context.cqe_size = cqe_size_;
    context.uar = file.default_uar;
    return {given.buf_addr, given.db_addr};
  }
  uint64_t read_resized_cq(const Request& request) override {
    return request.provider_in<mlx4_ib_resize_cq>().buf_addr;
  }
  void answer_cq(Request& request, Cqn cq) override {
    request.provider_out(mlx4_ib_create_cq_resp{.cqn = raw(cq)});
  }

  QueueAddresses read_srq(const Request& request, SrqContext& /*context*/) override {
    const auto given = request.provider_in<mlx4_ib_create_srq>();
    return {given.buf_addr, given.db_addr};
  }
  void answer_srq(Request& request, Srqn srq) override {
    request.provider_out(mlx4_ib_create_srq_resp{.srqn = raw(srq)});
  }

  QueueAddresses read_qp(File& file, const Request& request, const QpRequest& wanted) override {
    QpContext& context = wanted.qp.context;
    context.uar = file.default_uar;
    if (wanted.qp.type == IB_UVERBS_QPT_XRC_TGT) return {};

    const Limits& limits = file.device().facts().limits;
    const auto given = request.provider_in<mlx4_ib_create_qp>();
    require(given.inl_recv_sz == 0 && !context.strip_vlan && context.service != Service::dc,
            EOPNOTSUPP);
    require(given.log_sq_bb_count <= limits.log_max_queue_size && given.log_sq_stride >= 6 &&
            given.log_sq_stride <= std::bit_width(limits.max_send_wqe_bytes - 1U));
    context.log_sq_size = given.log_sq_bb_count;
    context.log_sq_stride = given.log_sq_stride;
    if (context.receives != ReceiveSource::own) return {given.buf_addr};

    ib_uverbs_qp_cap& capacity = wanted.qp.capacity;
    require(capacity.max_recv_wr != 0 &&
            capacity.max_recv_wr <= (1U << limits.log_max_queue_size) - kSpareSendWqes &&
            capacity.max_recv_sge != 0 &&
            capacity.max_recv_sge <= limits.max_receive_wqe_bytes / kSegmentSize);
    capacity.max_recv_wr = std::bit_ceil(capacity.max_recv_wr);
    capacity.max_recv_sge = std::bit_ceil(capacity.max_recv_sge);
    context.log_rq_size = std::countr_zero(capacity.max_recv_wr);
    context.log_rq_stride = std::countr_zero(capacity.max_recv_sge * kSegmentSize);
    return {given.buf_addr, given.db_addr};
  }

  bool serve(File& /*file*/, Request& /*request*/) override { return false; }

 private:
  uint8_t cqe_size_;
};

}  // namespace

std::unique_ptr<ProviderAbi> make_mlx4_abi(uint8_t cqe_size) {
  return std::make_unique<Mlx4Abi>(cqe_size);
}

}  // namespace hcasim::shim
