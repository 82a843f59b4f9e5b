#include "driver_shim/uverbs/methods/qp_transitions.hpp"

#include <infiniband/verbs.h>

namespace hcasim::shim {
namespace {

using enum QpState;

constexpr uint32_t kAnyType =
    IBV_QP_CUR_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_SQ_PSN;
constexpr uint32_t kConnected = kAnyType | IBV_QP_ACCESS_FLAGS | IBV_QP_AV | IBV_QP_PATH_MTU |
                                IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_ALT_PATH |
                                IBV_QP_PATH_MIG_STATE;
constexpr uint32_t kRequester =
    IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
constexpr uint32_t kResponder = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
constexpr uint32_t kWhileRunning = IBV_QP_CUR_STATE | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS |
                                   IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE | IBV_QP_MIN_RNR_TIMER;

/// The attributes that a type of QP has. A transition's masks count only as far as they name these.
uint32_t attributes_of(ib_uverbs_qp_type type) {
  switch (type) {
    case IB_UVERBS_QPT_UD: return kAnyType | IBV_QP_QKEY;
    case IB_UVERBS_QPT_RAW_PACKET: return IBV_QP_PORT | IBV_QP_RATE_LIMIT;
    case IB_UVERBS_QPT_UC: return kConnected;
    case IB_UVERBS_QPT_XRC_INI: return kConnected | kRequester;
    case IB_UVERBS_QPT_XRC_TGT: return kConnected | kResponder | IBV_QP_TIMEOUT;
    default: return kConnected | kRequester | kResponder;
  }
}

struct Rule {
  QpState from;
  QpState to;
  Transition transition;
  uint32_t required;
  uint32_t optional;
};

constexpr uint32_t kAtInit = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS;

constexpr auto kRules = std::to_array<Rule>({
    {reset, init, Transition::reset_to_init, kAtInit, 0},
    {init, init, Transition::init_to_init, 0, kAtInit},
    {init, rtr, Transition::init_to_rtr,
     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | kResponder,
     IBV_QP_PKEY_INDEX | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS | IBV_QP_ALT_PATH},
    {rtr, rts, Transition::rtr_to_rts, IBV_QP_SQ_PSN | kRequester,
     kWhileRunning | IBV_QP_RATE_LIMIT},
    {rts, rts, Transition::rts_to_rts, 0, kWhileRunning | IBV_QP_RATE_LIMIT},
    {rts, sq_drained, Transition::rts_to_sqd, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY},
    {sq_drained, sq_drained, Transition::sqd_to_sqd, 0,
     kAtInit | IBV_QP_AV | IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE | kRequester | kResponder},
    {sq_drained, rts, Transition::sqd_to_rts, 0, kWhileRunning},
    {sq_error, rts, Transition::sqe_to_rts, 0,
     IBV_QP_CUR_STATE | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS},
});

constexpr uint32_t kPortAndPkey = IBV_QP_PKEY_INDEX | IBV_QP_PORT;

constexpr auto kDciRules = std::to_array<Rule>({
    {reset, init, Transition::reset_to_init, kPortAndPkey, 0},
    {init, init, Transition::init_to_init, 0, kPortAndPkey},
    {init, rtr, Transition::init_to_rtr, IBV_QP_PATH_MTU, IBV_QP_PKEY_INDEX | IBV_QP_AV},
    {rtr, rts, Transition::rtr_to_rts, IBV_QP_SQ_PSN | kRequester, IBV_QP_MIN_RNR_TIMER},
    {rts, rts, Transition::rts_to_rts, 0, IBV_QP_MIN_RNR_TIMER},
});

constexpr auto kDctRules = std::to_array<Rule>({
    {reset, init, Transition::reset_to_init, kPortAndPkey | IBV_QP_ACCESS_FLAGS, 0},
    {init, rtr, Transition::init_to_rtr, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_MIN_RNR_TIMER, 0},
});

std::optional<Transition> find_among(std::span<const Rule> rules, uint32_t attributes, QpState from,
                                     QpState to, uint32_t mask) {
  const uint32_t given = mask & ~uint32_t{IBV_QP_STATE};
  if (to == reset && given == 0) return Transition::to_reset;
  if (to == error && given == 0 && from != reset) return Transition::to_error;
  const auto rule = std::ranges::find_if(
      rules, [&](const Rule& row) { return row.from == from && row.to == to; });
  if (rule == rules.end()) return std::nullopt;
  const uint32_t required = rule->required & attributes;
  const uint32_t allowed = required | (rule->optional & attributes);
  if ((given & required) != required || (given & ~allowed) != 0) return std::nullopt;
  return rule->transition;
}

}  // namespace

std::optional<Transition> find_transition(ib_uverbs_qp_type type, QpState from, QpState to,
                                          uint32_t mask) {
  return find_among(kRules, attributes_of(type), from, to, mask);
}

std::optional<Transition> find_dc_transition(bool target, QpState from, QpState to, uint32_t mask) {
  if ((mask & IBV_QP_STATE) == 0 || (target && (to == reset || to == error))) return std::nullopt;
  return find_among(target ? std::span<const Rule>(kDctRules) : kDciRules, ~0U, from, to, mask);
}

}  // namespace hcasim::shim
