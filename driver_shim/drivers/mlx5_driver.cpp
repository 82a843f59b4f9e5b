#include <set>

#include "driver_shim/drivers/mlx5_flows.hpp"
#include "driver_shim/drivers/mlx5_raw_qp.hpp"
#include "driver_shim/os/errno_error.hpp"
#include "firmware_if/mlx5/bar.hpp"
#include "firmware_if/mlx5/contexts.hpp"

namespace hcasim::shim {
namespace {

using namespace mlx5;

bool is_xrc(const SrqContext& context) { return context.xrcd != Xrcdn{}; }

/// With an index of 0 the firmware chooses one.
Message key_command(KeyContext context, const DmaMemory* memory, KeyIndex index) {
  // Lists are counted in units of 16 bytes: two pages, or one key; a window's holds four.
  context.list_capacity = memory != nullptr ? divide_up(memory->page_count(), 2) : 4;
  Message input = command(Command::create_mkey, key_layout, kContextAt, context, memory, index);
  if (memory != nullptr) kKeyTranslationOctwords.set(input, context.list_capacity);
  return input;
}

class Mlx5Driver final : public Driver, private Commands {
 public:
  explicit Mlx5Driver(PciFunction& pci) : Driver(pci, family()), Commands(pci) {
    std::array<uint8_t, 8> version{};
    pci.read(0, version);
    unpack(version_layout, version, facts_.firmware);
    run(command(Command::enable_hca));
    Message ask = command(Command::query_hca_cap);
    header::kModifier.set(ask, query_hca_cap::kGeneralCurrent);
    const Message capabilities = run(ask, query_hca_cap::kOutputSize);
    unpack(limits_layout, ConstBytes(capabilities).subspan(kContextAt), facts_.limits);
    run(command(Command::init_hca));

    if (query_hca_cap::kEthernet.get<bool>(capabilities)) {
      facts_.port.link = LinkType::ethernet;
      query(command(Command::query_nic_vport_context), nic_vport_layout, kContextAt, facts_.port);
      header::kModifier.set(ask, query_hca_cap::kEthernetOffloads);
      query(ask, offloads_layout, kContextAt, facts_.limits, query_hca_cap::kOutputSize);
    } else {
      query(command(Command::query_hca_vport_context), hca_vport_layout, kContextAt, facts_.port,
            vport::kHcaContextOutputSize);
    }

    eq_uar_ = create<Uar>(command(Command::alloc_uar));
    Message eq = command(Command::create_eq, eq_layout, kContextAt,
                         {.log_size = kLogEqSize, .uar = eq_uar_}, &eq_ring_.dma());
    kEqEventMask.set(eq, kAsyncEvents);
    eq_ = create<Eqn>(eq);
  }

  bool link_up() override { return vport::kUp.get<bool>(run(command(Command::query_vport_state))); }

  std::optional<uint64_t> read_clock() override {
    std::array<uint8_t, 8> timer{};
    pci_.read(init_segment::kTimerAt, timer);
    return be64(0).get(timer);
  }
  void ask_port_agent(Bytes datagram) override {
    Message input = command(Command::mad_ifc, 0, kContextCommandSize);
    std::ranges::copy(datagram, &input[kContextAt]);
    const Message output = run(input, kContextCommandSize);
    std::copy_n(&output[kContextAt], datagram.size(), datagram.begin());
  }

  void set_gids(std::span<const GidEntry> gids) override {
    for (size_t index = 0; index < gids.size(); ++index) {
      Message input = command(Command::set_roce_address, 0, set_roce_address::kInputSize);
      set_roce_address::kIndex.set(input, index);
      pack(roce_address_layout, gids[index], Bytes(input).subspan(kContextAt));
      run(input);
    }
  }

  Pdn create_pd() override { return create<Pdn>(command(Command::alloc_pd)); }
  void destroy(Pdn pd) override { run(command(Command::dealloc_pd, pd)); }
  Xrcdn create_xrcd() override { return create<Xrcdn>(command(Command::alloc_xrcd)); }
  void destroy(Xrcdn xrcd) override { run(command(Command::dealloc_xrcd, xrcd)); }
  Uar create_uar() override { return create<Uar>(command(Command::alloc_uar)); }
  void destroy(Uar uar) override { run(command(Command::dealloc_uar, uar)); }

  KeyIndex create_key(KeyContext context, const DmaMemory* memory) override {
    return create<KeyIndex>(key_command(context, memory, {}));
  }
  void recreate_key(KeyIndex key, const KeyContext& context, const DmaMemory& memory) override {
    run(key_command(context, &memory, key));
  }
  void destroy(KeyIndex key) override { run(command(Command::destroy_mkey, key)); }

  Cqn create_cq(CqContext context, const DmaMemory& ring) override {
    context.eq = eq_;
    return create<Cqn>(command(Command::create_cq, cq_layout, kContextAt, context, &ring));
  }
  void resize_cq(Cqn cq, CqContext context, const DmaMemory& ring) override {
    modify_cq(cq, context, &ring, modify_cq::kResize, modify_cq::kSelectSizeAndPages);
  }
  void moderate_cq(Cqn cq, CqContext context) override {
    modify_cq(cq, context, nullptr, modify_cq::kModerate,
              modify_cq::kSelectPeriod | modify_cq::kSelectCount);
  }
  void destroy(Cqn cq) override { run(command(Command::destroy_cq, cq)); }

  Srqn create_srq(SrqContext context, const DmaMemory& ring) override {
    return create<Srqn>(
        is_xrc(context)
            ? command(Command::create_xrc_srq, xrc_srq_layout, kContextAt, context, &ring)
            : command(Command::create_rmp, rmp_layout, kRmpContextAt, context, &ring));
  }

  void arm_srq(Srqn srq, const SrqContext& context) override {
    Message input;
    if (is_xrc(context)) {
      input = command(Command::arm_xrc_srq, srq);
      kXrcSrqLimit.set(input, context.limit);
    } else {
      input = command(Command::modify_rmp, rmp_layout, kRmpContextAt, context, nullptr, srq);
      kRmpModifyLimit.set(input, true);
    }
    run(input);
  }

  uint16_t query_srq_limit(Srqn srq, const SrqContext& context) override {
    SrqContext now;
    if (is_xrc(context)) {
      query(command(Command::query_xrc_srq, srq), xrc_srq_layout, kContextAt, now);
    } else {
      query(command(Command::query_rmp, srq), rmp_layout, kRmpContextAt, now);
    }
    return now.limit;
  }

  void destroy(Srqn srq, const SrqContext& context) override {
    run(command(is_xrc(context) ? Command::destroy_xrc_srq : Command::destroy_rmp, srq));
  }

  Qpn create_qp(QpContext& context, const DmaMemory& buffer) override {
    context.pages.ring_offset = buffer.bus_address() % kPageSize / kRingOffsetUnit;
    return create<Qpn>(command(Command::create_qp, qp_layout, kQpContextAt, context, &buffer));
  }

  Qpn create_dct(const QpContext& context) override {
    return *dcts_
                .insert(create<Qpn>(
                    command(Command::create_dct, dct_layout, kContextAt, context, nullptr)))
                .first;
  }

  void modify_qp(Qpn qp, QpChange change) override {
    if (raw_qps_.contains(qp)) return raw_qps_.at(qp).modify(change, rates_);
    const auto row = std::ranges::find(kTransitionCommands, change.transition,
                                       &std::pair<Transition, Command>::first);
    require(row != kTransitionCommands.end());
    Message input = command(row->second, qp_layout, kQpContextAt, change.context, nullptr, qp);
    kQpOptionalParameters.set(input, change.optional_parameters);
    run(input);
  }

  QpContext query_qp(Qpn qp) override {
    if (raw_qps_.contains(qp)) return raw_qps_.at(qp).query();
    QpContext context{.link = facts_.port.link};
    if (dcts_.contains(qp)) {
      context.state = QpState::rtr;
      query(command(Command::query_dct, qp), dct_layout, kContextAt, context);
    } else {
      query(command(Command::query_qp, qp), qp_layout, kQpContextAt, context);
    }
    return context;
  }
  void destroy(Qpn qp) override {
    if (raw_qps_.contains(qp)) {
      raw_qps_.at(qp).destroy();
      raw_qps_.erase(qp);
    } else if (dcts_.contains(qp)) {
      run(command(Command::drain_dct, qp));
      run(command(Command::destroy_dct, qp));
      dcts_.erase(qp);
    } else {
      run(command(Command::destroy_qp, qp));
    }
  }

  /// Blocking loopback is part of the QP's context here.
  void attach(Qpn qp, const Gid& group, bool /*block_loopback*/) override {
    change_group(Command::attach_to_mcg, qp, group);
  }
  void detach(Qpn qp, const Gid& group) override {
    change_group(Command::detach_from_mcg, qp, group);
  }

  Tdn create_transport_domain() override {
    return create<Tdn>(command(Command::alloc_transport_domain));
  }
  void destroy(Tdn domain) override { run(command(Command::dealloc_transport_domain, domain)); }

  RawQpNumbers create_raw_qp(QpContext& context, const RawQpParts& parts) override {
    const Mlx5RawQp qp(*this, context, parts);
    raw_qps_.emplace(qp.number(), qp);
    return qp.numbers();
  }

  FlowId create_flow(Qpn qp, const FlowRule& rule) override {
    return flows_.add(rule, Tirn{value_or_fail(raw_qps_.at(qp).numbers().tir, EINVAL)});
  }
  void destroy(FlowId flow) override { flows_.remove(flow); }

  void pass(ConstBytes input, Bytes output) override { Commands::pass(input, output); }
  Eqn eq() const override { return eq_; }

 private:
  void modify_cq(Cqn cq, const CqContext& context, const DmaMemory* ring, uint16_t variant,
                 uint32_t fields) {
    Message input = command(Command::modify_cq, cq_layout, kContextAt, context, ring, cq);
    header::kModifier.set(input, variant);
    modify_cq::kFieldSelect.set(input, fields);
    run(input);
  }

  void change_group(Command opcode, Qpn qp, const Gid& group) {
    Message input = command(opcode, qp, kMulticastGidAt + group.size());
    std::ranges::copy(group, &input[kMulticastGidAt]);
    run(input);
  }

  void arm_eq(uint32_t consumer) override {
    std::array<uint8_t, 4> doorbell{};
    eq_doorbell::kEqn.set(doorbell, eq_);
    eq_doorbell::kConsumer.set(doorbell, consumer);
    pci_.write(uar_address(eq_uar_) + kEqArmDoorbell, doorbell);
  }

  Mlx5RateTable rates_{*this};
  std::map<Qpn, Mlx5RawQp> raw_qps_;
  std::set<Qpn> dcts_;
  Mlx5Flows flows_{*this};
  Uar eq_uar_{};
  Eqn eq_{};
};

}  // namespace

std::unique_ptr<Driver> make_mlx5_driver(PciFunction& pci) {
  return std::make_unique<Mlx5Driver>(pci);
}

}  // namespace hcasim::shim
