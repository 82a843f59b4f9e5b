#include "firmware_if/mlx5/bar.hpp"
#include "firmware_if/mlx5/contexts.hpp"
#include "firmware_if/number_pool.hpp"
#include "model/device/device.hpp"
#include "model/firmware/firmware.hpp"
#include "model/firmware/mlx5_command_queue.hpp"
#include "model/firmware/objects.hpp"

namespace hcasim::mlx5 {
namespace {

using enum CommandStatus;

/// Runs the commands of the command queue, and chooses the numbers of all objects.
class Mlx5Firmware final : public Firmware {
 public:
  explicit Mlx5Firmware(Device& device)
      : Firmware(device),
        pds_(1, 1U << limits().log_max_pds),
        keys_(first_key_index(device.port.identity()), 1U << limits().log_max_keys),
        cqs_(0x400, 1U << limits().log_max_cqs),
        srqs_(0x40, 1U << limits().log_max_srqs),
        qps_(first_qpn(device.port.identity()), 1U << limits().log_max_qps) {
    describe_self();
  }

  bool write_register(uint64_t address, ConstBytes data) override {
    using namespace init_segment;
    if (address < kCommandQueueAt || address + data.size() > kCommandDoorbellAt + 4) return false;
    write_block(segment_, address, data);
    const auto rung = kCommandDoorbell.get<uint32_t>(segment_);
    kCommandDoorbell.set(segment_, 0);
    describe_self();
    const BusAddress queue = kCommandQueue.get(segment_) / kPageSize * kPageSize;
    for (uint32_t slot = 0; slot < 1U << kLogQueueSize; ++slot) {
      if ((rung >> slot & 1) == 0) continue;
      serve_command_entry(device_.dma, queue + slot * command_entry::kSize,
                          [this](ConstBytes input, Bytes output) {
                            Call call{input, output};
                            header::kStatus.set(output, dispatch(commands(), call.command(), call));
                          });
    }
    return true;
  }
  bool read_register(uint64_t address, Bytes data) override {
    return read_block(segment_, address, data);
  }

 private:
  /// Both spans hold at least a header.
  struct Call {
    ConstBytes input;
    Bytes output;

    Command command() const { return header::kOpcode.get<Command>(input); }
    template <class Number>
    Number number() const {
      return header::kNumber.get<Number>(input);
    }
    template <class Context>
    CommandStatus read(Layout<Context> layout, size_t at, Context& context,
                       size_t size = kContextCommandSize) const {
      if (input.size() < size) return bad_input_length;
      return unpack(layout, input.subspan(at), context) ? ok : bad_parameter;
    }
    template <class Context>
    CommandStatus answer(Layout<Context> layout, size_t at, const Context& context) {
      if (output.size() < kContextCommandSize) return bad_output_length;
      pack(layout, context, output.subspan(at));
      return ok;
    }
    /// The page addresses that follow a context.
    objects::PageSource pages() const {
      return [this](const PageLayout& layout, uint64_t count, PageMap& map) {
        const ConstBytes list = input.subspan(kContextCommandSize);
        if (count > list.size() / sizeof(BusAddress)) return false;
        for (uint64_t i = 0; i < count; ++i) {
          const BusAddress page = be64(0).get(list.subspan(i * sizeof(BusAddress)));
          map.append(page / kPageSize * kPageSize, uint64_t{1} << layout.log_page_size);
        }
        return true;
      };
    }
  };
  using Row = Handler<Mlx5Firmware, Command, Call>;
  static std::span<const Row> commands();
  static constexpr uint32_t kLogQueueSize = 5;

  const Limits& limits() const { return device_.profile.limits; }
  bool has_command(std::string_view name) const override {
    return std::ranges::count(commands(), name, &Row::name) != 0;
  }

  void describe_self() {
    pack(version_layout, device_.profile.firmware, segment_);
    init_segment::kLogCommandQueueSize.set(segment_, kLogQueueSize);
    init_segment::kLogCommandStride.set(segment_, command_entry::kLogSize);
  }

  /// Takes a number, has `create` make the object, and returns the number to the driver.
  template <class Number, class Create>
  static CommandStatus allocate(Call& call, NumberPool<Number>& pool, Create create) {
    const std::optional<Number> number = pool.take();
    if (!number) return limit_exceeded;
    const CommandStatus status = create(*number);
    if (status == ok) {
      header::kNumber.set(call.output, *number);
    } else {
      pool.release(*number);
    }
    return status;
  }
  template <auto kPool>
  CommandStatus allocate_number(Call& call) {
    return allocate(call, this->*kPool, [](auto) { return ok; });
  }
  template <class Number, NumberPool<Number> Mlx5Firmware::* kPool>
  CommandStatus release_number(Call& call) {
    return (this->*kPool).release(call.number<Number>()) ? ok : bad_resource;
  }
  template <class Number, NumberPool<Number> Mlx5Firmware::* kPool,
            CommandStatus (*kDestroy)(Device&, Number)>
  CommandStatus destroy(Call& call) {
    const CommandStatus status = kDestroy(device_, call.number<Number>());
    return status == ok ? release_number<Number, kPool>(call) : status;
  }

  CommandStatus nop(Call& /*call*/) { return ok; }

  CommandStatus query_hca_cap(Call& call) {
    using namespace query_hca_cap;
    if (header::kModifier.get(call.input) > kGeneralCurrent) return bad_parameter;
    if (const CommandStatus status = call.answer(limits_layout, kContextAt, limits()); status != ok)
      return status;
    kEthernet.set(call.output, device_.port.identity().link == LinkType::ethernet);
    kClockKhz.set(call.output, device_.profile.core_clock_mhz * 1000);
    return ok;
  }

  CommandStatus query_vport_state(Call& call) {
    vport::kUp.set(call.output, device_.port.up());
    return ok;
  }
  CommandStatus query_hca_vport(Call& call) {
    return call.answer(hca_vport_layout, kContextAt, device_.port.identity());
  }
  CommandStatus query_nic_vport(Call& call) {
    return call.answer(nic_vport_layout, kContextAt, device_.port.identity());
  }

  CommandStatus set_roce_address(Call& call) {
    GidEntry entry;
    const CommandStatus status =
        call.read(roce_address_layout, kContextAt, entry, set_roce_address::kInputSize);
    if (status != ok) return status;
    const uint64_t index = set_roce_address::kIndex.get(call.input);
    if (device_.port.identity().link != LinkType::ethernet || index >= kGidTableSize ||
        (entry.roce_v2 && !device_.profile.roce_v2)) {
      return bad_parameter;
    }
    device_.port.addresses.set_gid(index, entry);
    return ok;
  }

  CommandStatus create_mkey(Call& call) {
    KeyContext context;
    if (const CommandStatus status = call.read(key_layout, kContextAt, context); status != ok)
      return status;
    if (!pds_.in_use(context.pd)) return bad_resource;
    return allocate(call, keys_, [&](KeyIndex index) {
      return objects::create_key(device_, index, context, call.pages());
    });
  }

  CommandStatus create_eq(Call& call) {
    EqContext context;
    if (const CommandStatus status = call.read(eq_layout, kContextAt, context); status != ok)
      return status;
    if (!uars_.in_use(context.uar)) return bad_resource;
    return allocate(call, eqs_, [&](Eqn eqn) {
      const CommandStatus status = objects::create_eq(device_, eqn, context, call.pages());
      if (status == ok) device_.eqs.route(kEqEventMask.get(call.input), eqn);
      return status;
    });
  }

  CommandStatus create_cq(Call& call) {
    CqContext context;
    if (const CommandStatus status = call.read(cq_layout, kContextAt, context); status != ok)
      return status;
    if (!uars_.in_use(context.uar)) return bad_resource;
    return allocate(call, cqs_, [&](Cqn cqn) {
      return objects::create_cq(device_, cqn, context, call.pages());
    });
  }

  CommandStatus modify_cq(Call& call) {
    using namespace modify_cq;
    CqContext context;
    if (const CommandStatus status = call.read(cq_layout, kContextAt, context); status != ok)
      return status;
    const uint64_t variant = header::kModifier.get(call.input);
    if (variant == kResize)
      return objects::resize_cq(device_, call.number<Cqn>(), context, call.pages());
    if (variant != kModerate) return bad_parameter;
    CompletionQueue* cq = device_.completions.find(call.number<Cqn>());
    if (cq == nullptr) return bad_resource;
    Moderation moderation = cq->context().moderation;
    const uint64_t selected = kFieldSelect.get(call.input);
    if ((selected & kSelectPeriod) != 0) moderation.period_us = context.moderation.period_us;
    if ((selected & kSelectCount) != 0) moderation.count = context.moderation.count;
    cq->moderate(moderation);
    return ok;
  }

  CommandStatus create_srq(Call& call) {
    const bool xrc = call.command() == Command::create_xrc_srq;
    SrqContext context;
    const CommandStatus status = xrc ? call.read(xrc_srq_layout, kContextAt, context)
                                     : call.read(rmp_layout, kRmpContextAt, context);
    if (status != ok) return status;
    if (!pds_.in_use(context.pd) || (xrc && !xrcds_.in_use(context.xrcd))) return bad_resource;
    return allocate(call, srqs_, [&](Srqn srqn) {
      return objects::create_srq(device_, srqn, context, xrc, call.pages());
    });
  }

  CommandStatus modify_rmp(Call& call) {
    SrqContext context;
    if (const CommandStatus status = call.read(rmp_layout, kRmpContextAt, context); status != ok)
      return status;
    if (!kRmpModifyLimit.get<bool>(call.input)) return bad_parameter;
    return objects::arm_srq(device_, call.number<Srqn>(), context.limit);
  }
  CommandStatus arm_xrc_srq(Call& call) {
    return objects::arm_srq(device_, call.number<Srqn>(), kXrcSrqLimit.get<uint16_t>(call.input));
  }

  CommandStatus query_srq(Call& call) {
    const SharedReceiveQueue* srq = device_.srqs.find(call.number<Srqn>());
    if (srq == nullptr || srq->xrc != (call.command() == Command::query_xrc_srq))
      return bad_resource;
    return srq->xrc ? call.answer(xrc_srq_layout, kContextAt, srq->context)
                    : call.answer(rmp_layout, kRmpContextAt, srq->context);
  }

  CommandStatus create_qp(Call& call) {
    QpContext context{.link = device_.port.identity().link};
    if (const CommandStatus status = call.read(qp_layout, kQpContextAt, context); status != ok)
      return status;
    if (!pds_.in_use(context.pd) || (context.has_send_queue && !uars_.in_use(context.uar)))
      return bad_resource;
    return allocate(call, qps_, [&](Qpn qpn) {
      return objects::create_qp(device_, qpn, context, call.pages());
    });
  }

  CommandStatus modify_qp(Call& call) {
    QueuePair* qp = device_.qps.find(call.number<Qpn>());
    if (qp == nullptr) return bad_resource;
    const auto row = std::ranges::find(kTransitionCommands, call.command(),
                                       &std::pair<Transition, Command>::second);
    QpChange change{row->first, {.link = qp->context.link}};
    if (change.transition != Transition::to_error && change.transition != Transition::to_reset) {
      if (const CommandStatus status = call.read(qp_layout, kQpContextAt, change.context);
          status != ok)
        return status;
      change.optional_parameters = kQpOptionalParameters.get<uint32_t>(call.input);
    }
    return qp->modify(change);
  }

  CommandStatus query_qp(Call& call) {
    const QueuePair* qp = device_.qps.find(call.number<Qpn>());
    return qp == nullptr ? bad_resource : call.answer(qp_layout, kQpContextAt, qp->query());
  }

  CommandStatus change_group(Call& call) {
    Gid group;
    if (!read_block(call.input, kMulticastGidAt, group)) return bad_input_length;
    const auto qpn = call.number<Qpn>();
    if (!qps_.in_use(qpn)) return bad_resource;
    if (call.command() == Command::detach_from_mcg)
      return objects::leave_group(device_, qpn, group);
    return objects::join_group(device_, qpn, group, false);
  }

  std::array<uint8_t, init_segment::kSize> segment_{};
  NumberPool<Uar> uars_{kFirstUar, kUarCount};
  NumberPool<Eqn> eqs_{0x10, 0x100};
  NumberPool<Xrcdn> xrcds_{1, 1U << 16};
  NumberPool<Pdn> pds_;
  NumberPool<KeyIndex> keys_;
  NumberPool<Cqn> cqs_;
  NumberPool<Srqn> srqs_;
  NumberPool<Qpn> qps_;
};

std::span<const Mlx5Firmware::Row> Mlx5Firmware::commands() {
  using F = Mlx5Firmware;
  using C = Command;
  static constexpr auto kRows = std::to_array<Row>({
      {C::nop, "nop", &F::nop},
      // The model keeps its contexts in itself, so starting up has nothing to prepare.
      {C::enable_hca, "enable_hca", &F::nop},
      {C::init_hca, "init_hca", &F::nop},
      {C::query_hca_cap, "query_hca_cap", &F::query_hca_cap},
      {C::query_vport_state, "query_vport_state", &F::query_vport_state},
      {C::query_hca_vport_context, "query_hca_vport_context", &F::query_hca_vport},
      {C::query_nic_vport_context, "query_nic_vport_context", &F::query_nic_vport},
      {C::set_roce_address, "set_roce_address", &F::set_roce_address},
      {C::alloc_pd, "alloc_pd", &F::allocate_number<&F::pds_>},
      {C::dealloc_pd, "dealloc_pd", &F::release_number<Pdn, &F::pds_>},
      {C::alloc_uar, "alloc_uar", &F::allocate_number<&F::uars_>},
      {C::dealloc_uar, "dealloc_uar", &F::release_number<Uar, &F::uars_>},
      {C::alloc_xrcd, "alloc_xrcd", &F::allocate_number<&F::xrcds_>},
      {C::dealloc_xrcd, "dealloc_xrcd", &F::release_number<Xrcdn, &F::xrcds_>},
      {C::create_mkey, "create_mkey", &F::create_mkey},
      {C::destroy_mkey, "destroy_mkey", &F::destroy<KeyIndex, &F::keys_, objects::destroy_key>},
      {C::create_eq, "create_eq", &F::create_eq},
      {C::destroy_eq, "destroy_eq", &F::destroy<Eqn, &F::eqs_, objects::destroy_eq>},
      {C::create_cq, "create_cq", &F::create_cq},
      {C::modify_cq, "modify_cq", &F::modify_cq},
      {C::destroy_cq, "destroy_cq", &F::destroy<Cqn, &F::cqs_, objects::destroy_cq>},
      {C::create_rmp, "create_rmp", &F::create_srq},
      {C::modify_rmp, "modify_rmp", &F::modify_rmp},
      {C::query_rmp, "query_rmp", &F::query_srq},
      {C::destroy_rmp, "destroy_rmp", &F::destroy<Srqn, &F::srqs_, objects::destroy_srq>},
      {C::create_xrc_srq, "create_xrc_srq", &F::create_srq},
      {C::arm_xrc_srq, "arm_xrc_srq", &F::arm_xrc_srq},
      {C::query_xrc_srq, "query_xrc_srq", &F::query_srq},
      {C::destroy_xrc_srq, "destroy_xrc_srq", &F::destroy<Srqn, &F::srqs_, objects::destroy_srq>},
      {C::create_qp, "create_qp", &F::create_qp},
      {C::rst2init_qp, "rst2init_qp", &F::modify_qp},
      {C::init2init_qp, "init2init_qp", &F::modify_qp},
      {C::init2rtr_qp, "init2rtr_qp", &F::modify_qp},
      {C::rtr2rts_qp, "rtr2rts_qp", &F::modify_qp},
      {C::rts2rts_qp, "rts2rts_qp", &F::modify_qp},
      {C::sqerr2rts_qp, "sqerr2rts_qp", &F::modify_qp},
      {C::to_err_qp, "2err_qp", &F::modify_qp},
      {C::to_rst_qp, "2rst_qp", &F::modify_qp},
      {C::query_qp, "query_qp", &F::query_qp},
      {C::destroy_qp, "destroy_qp", &F::destroy<Qpn, &F::qps_, objects::destroy_qp>},
      {C::attach_to_mcg, "attach_to_mcg", &F::change_group},
      {C::detach_from_mcg, "detach_from_mcg", &F::change_group},
  });
  return kRows;
}

}  // namespace

std::unique_ptr<Firmware> make_firmware(Device& device) {
  return std::make_unique<Mlx5Firmware>(device);
}

}  // namespace hcasim::mlx5
