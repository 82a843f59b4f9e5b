#include <fmt/core.h>
#include <infiniband/verbs.h>

#include <bit>

#include "driver_shim/uverbs/methods/methods.hpp"
#include "driver_shim/uverbs/methods/qp_transitions.hpp"

namespace hcasim::shim {
namespace {

/// By `ibv_qp_state`.
constexpr std::array kStates{QpState::reset,      QpState::init,     QpState::rtr,  QpState::rts,
                             QpState::sq_drained, QpState::sq_error, QpState::error};
constexpr uint8_t kLogMtuOfCode = 7;
constexpr uint32_t kControlledQkeys = 1U << 31;

QpState state_of(uint8_t verbs_state) {
  require(verbs_state < kStates.size());
  return kStates[verbs_state];
}

/// The ABI has two structures for an address, with the same members in different places.
template <class Address, class GlobalRoute>
Path path_of(const IbDevice& device, const Address& address, const GlobalRoute& route) {
  Path path{.dlid = address.dlid,
            .path_bits = static_cast<uint8_t>(address.src_path_bits & 0x7f),
            .sl = static_cast<uint8_t>(address.sl & (device.ethernet() ? 0x7 : 0xf)),
            .static_rate = address.static_rate,
            .global = address.is_global != 0};
  require(path.static_rate == 0 || static_rate_mbps(path.static_rate) != 0);
  if (path.global) {
    path.sgid_index = route.sgid_index;
    path.hop_limit = route.hop_limit;
    path.traffic_class = route.traffic_class;
    path.flow_label = route.flow_label & 0xfffff;
    path.dgid = std::to_array(route.dgid);
  }
  return path;
}

template <class Address, class GlobalRoute>
Path resolve(const IbDevice& device, const Address& address, const GlobalRoute& route) {
  return device.resolve(path_of(device, address, route), address.port_num);
}

uint8_t log_reads(const IbDevice& device, uint8_t count) {
  require(count <= 1U << device.facts().limits.log_max_reads);
  return std::bit_width(std::max<uint32_t>(count, 1) - 1);
}

/// Programs give the two halves of XRC the masks of RC.
uint32_t without_other_half(ib_uverbs_qp_type type, uint32_t mask) {
  if (type == IB_UVERBS_QPT_XRC_INI) mask &= ~(IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
  if (type == IB_UVERBS_QPT_XRC_TGT)
    mask &= ~(IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY);
  return mask;
}

void apply(const IbDevice& device, const ib_uverbs_modify_qp& command, Qpn qpn, QpChange& change) {
  using namespace optional_parameter;
  QpContext& context = change.context;
  const auto given = [&](uint32_t attribute, uint32_t parameter = 0) {
    if ((command.attr_mask & attribute) != 0) change.optional_parameters |= parameter;
    return (command.attr_mask & attribute) != 0;
  };
  require(!given(IBV_QP_ALT_PATH), command.alt_port_num == 1 ? EOPNOTSUPP : EINVAL);
  require(!given(IBV_QP_PATH_MIG_STATE) || command.path_mig_state == IBV_MIG_MIGRATED, EOPNOTSUPP);
  require((!given(IBV_QP_PORT) || command.port_num == 1) &&
          (!given(IBV_QP_PKEY_INDEX) || command.pkey_index == 0));
  if (given(IBV_QP_QKEY, kQkey)) context.qkey = command.qkey;
  if (given(IBV_QP_ACCESS_FLAGS, kRemoteAccess))
    context.remote_access = static_cast<Access>(command.qp_access_flags & 0xe);
  if (given(IBV_QP_PATH_MTU)) {
    require(command.path_mtu >= IBV_MTU_256 && command.path_mtu <= IBV_MTU_4096);
    context.log_mtu = kLogMtuOfCode + command.path_mtu;
  }
  if (given(IBV_QP_DEST_QPN)) context.remote_qpn = Qpn{command.dest_qp_num & kMask24};
  if (given(IBV_QP_AV, kPath)) {
    // The path of a DC QP leads nowhere, so it has no neighbour to look up.
    context.path = context.service == Service::dc ? path_of(device, command.dest, command.dest)
                                                  : resolve(device, command.dest, command.dest);
    context.path.udp_source_port =
        udp_source_port(context.path.flow_label, qpn, context.remote_qpn);
  }
  if (given(IBV_QP_RQ_PSN)) context.receive_psn = Psn{command.rq_psn & kMask24};
  if (given(IBV_QP_SQ_PSN)) context.send_psn = Psn{command.sq_psn & kMask24};
  if (given(IBV_QP_MAX_DEST_RD_ATOMIC, kMaxReadsIn))
    context.log_max_reads_in = log_reads(device, command.max_dest_rd_atomic);
  if (given(IBV_QP_MAX_QP_RD_ATOMIC, kMaxReadsOut))
    context.log_max_reads_out = log_reads(device, command.max_rd_atomic);
  // The kernel does not check these.
  if (given(IBV_QP_MIN_RNR_TIMER, kRnrTimer)) context.min_rnr_timer = command.min_rnr_timer & 31;
  if (given(IBV_QP_TIMEOUT, kAckTimeout)) context.ack_timeout = command.timeout & 31;
  if (given(IBV_QP_RETRY_CNT, kRetryCount)) context.retry_count = command.retry_cnt & 7;
  if (given(IBV_QP_RNR_RETRY, kRnrRetry)) context.rnr_retry = command.rnr_retry & 7;
  change.notify_drained = given(IBV_QP_EN_SQD_ASYNC_NOTIFY) && command.en_sqd_async_notify != 0;
}

ib_uverbs_qp_dest describe(const Path& path, bool ethernet) {
  ib_uverbs_qp_dest dest{.flow_label = path.flow_label,
                         .dlid = path.dlid,
                         .sgid_index = path.sgid_index,
                         .hop_limit = path.hop_limit,
                         .traffic_class = path.traffic_class,
                         .sl = path.sl,
                         .src_path_bits = path.path_bits,
                         .static_rate = path.static_rate,
                         .is_global = path.global || ethernet,
                         .port_num = 1};
  std::ranges::copy(path.dgid, dest.dgid);
  return dest;
}

}  // namespace

void create_address(File& file, Request& request) {
  const auto command = request.command<ib_uverbs_create_ah>();
  const auto pd = file.get<Pd>(command.pd_handle);
  file.device().abi().answer_address(request,
                                     resolve(file.device(), command.attr, command.attr.grh));
  request.respond(
      ib_uverbs_create_ah_resp{.ah_handle = file.add(std::make_shared<AddressHandle>(), {pd})});
}

void modify_qp(File& file, Request& request) {
  auto command = request.command<ib_uverbs_modify_qp>();
  const auto qp = file.get<Qp>(command.qp_handle);
  command.attr_mask = without_other_half(qp->type, command.attr_mask);
  std::optional<RateLimit> rate_limit;
  if ((command.attr_mask & IBV_QP_RATE_LIMIT) != 0)
    rate_limit = file.device().abi().read_rate_limit(request);
  const QpState from = (command.attr_mask & IBV_QP_CUR_STATE) != 0 ? state_of(command.cur_qp_state)
                                                                   : qp->context.state;
  const QpState to = (command.attr_mask & IBV_QP_STATE) != 0 ? state_of(command.qp_state) : from;
  if ((command.attr_mask & IBV_QP_QKEY) != 0 && (command.qkey & kControlledQkeys) != 0)
    file.process().need_raw_network(fmt::format("the controlled Q_Key {:#x}", command.qkey));
  // Linux looks for the source GID before it looks at the states.
  if ((command.attr_mask & IBV_QP_AV) != 0 && command.dest.is_global != 0 &&
      command.dest.port_num == 1 && qp->context.service != Service::dc) {
    file.device().gid_at(command.dest.sgid_index);
  }
  const std::optional<Transition> transition =
      qp->context.service == Service::dc
          ? find_dc_transition(qp->context.dc_target, from, to, command.attr_mask)
          : find_transition(qp->type, from, to, command.attr_mask);
  QpChange change{value_or_fail(transition, EINVAL), qp->context};
  change.context.state = to;
  change.rate_limit = rate_limit;
  apply(file.device(), command, qp->number, change);

  // With no room for reads and atomics, a QP does not take them.
  QpChange told = change;
  if ((command.attr_mask & IBV_QP_MAX_DEST_RD_ATOMIC) != 0) {
    qp->takes_reads = command.max_dest_rd_atomic != 0;
    told.optional_parameters |= optional_parameter::kRemoteAccess;
  }
  if (!qp->takes_reads && !qp->context.dc_target)
    told.context.remote_access =
        static_cast<Access>(raw(told.context.remote_access) & raw(Access::remote_write));
  request.out_bytes(UVERBS_ATTR_UHW_OUT, {});
  if (!qp->context.dc_target) {
    // Both kernel drivers let a reset succeed on a dead adapter.
    if (to != QpState::reset || !file.device().failed())
      file.device().driver().modify_qp(qp->number, told);
  } else if (to == QpState::rtr) {
    qp->number = file.device().driver().create_dct(told.context);
    file.device().qps[qp->number] = qp.get();
    file.device().abi().answer_dct(request, qp->number);
  }
  qp->context = change.context;
  request.respond(
      ib_uverbs_ex_modify_qp_resp{.response_length = sizeof(ib_uverbs_ex_modify_qp_resp)});
}

ib_uverbs_query_qp_resp describe_qp(IbDevice& device, Qp& qp) {
  require(qp.in_adapter());
  const QpContext now = device.driver().query_qp(qp.number);
  const bool draining = now.state == QpState::sq_draining;
  qp.context.state = draining ? QpState::sq_drained : now.state;

  ib_uverbs_query_qp_resp answer{};
  answer.qp_state = answer.cur_qp_state =
      std::ranges::find(kStates, qp.context.state) - kStates.begin();
  answer.sq_draining = draining;
  answer.max_send_wr = qp.capacity.max_send_wr;
  answer.max_recv_wr = qp.capacity.max_recv_wr;
  answer.max_send_sge = qp.capacity.max_send_sge;
  answer.max_recv_sge = qp.capacity.max_recv_sge;
  answer.max_inline_data = qp.capacity.max_inline_data;
  answer.sq_sig_all = qp.signals_all;
  if (now.state != QpState::reset) {
    if (is_connected(qp.context.service)) answer.dest = describe(now.path, device.ethernet());
    answer.port_num = 1;
    answer.qkey = now.qkey;
    answer.rq_psn = raw(now.receive_psn);
    answer.sq_psn = raw(now.send_psn);
    answer.dest_qp_num = raw(now.remote_qpn);
    answer.qp_access_flags = raw(now.remote_access);
    answer.path_mtu = now.log_mtu - kLogMtuOfCode;
    answer.max_rd_atomic = 1U << now.log_max_reads_out;
    answer.max_dest_rd_atomic = 1U << now.log_max_reads_in;
    answer.min_rnr_timer = now.min_rnr_timer;
    answer.timeout = now.ack_timeout;
    answer.retry_cnt = now.retry_count;
    answer.rnr_retry = now.rnr_retry;
  }
  return answer;
}

void query_qp(File& file, Request& request) {
  const auto qp = file.get<Qp>(request.command<ib_uverbs_query_qp>().qp_handle);
  request.respond(describe_qp(file.device(), *qp));
}

}  // namespace hcasim::shim
