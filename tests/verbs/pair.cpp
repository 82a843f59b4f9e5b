#include "tests/verbs/pair.hpp"

#include "runner/config/profiles.hpp"

namespace hcasim::runner {

void Pair::start(size_t memory_size, bool fragmented) {
  TestbedSpec spec{.profile = load_profile({GetParam()})};
  spec.hosts = {{.name = "a", .fragmented_memory = fragmented},
                {.name = "b", .fragmented_memory = fragmented}};
  spec.taps = [this](NodeId host) {
    return std::vector<CableTap*>{&cables.emplace_back(faults, host)};
  };
  testbed.emplace(std::move(spec), events);
  b.host = 1;
  for (End* end : {&a, &b}) {
    end->context = testbed->context(end->host);
    end->pd = ibv_alloc_pd(end->context);
    end->cq = ibv_create_cq(end->context, 1023, nullptr, nullptr, 0);
    ASSERT_TRUE(end->pd != nullptr && end->cq != nullptr) << strerror(errno);
    end->memory.resize(memory_size);
    end->region = ibv_reg_mr(end->pd, end->memory.data(), memory_size, kAllAccess);
    ASSERT_NE(end->region, nullptr) << strerror(errno);
  }
}

void Pair::TearDown() {
  for (End* end : {&a, &b}) {
    if (end->qp != nullptr) ibv_destroy_qp(end->qp);
    if (end->region != nullptr) ibv_dereg_mr(end->region);
    if (end->cq != nullptr) ibv_destroy_cq(end->cq);
    if (end->pd != nullptr) ibv_dealloc_pd(end->pd);
  }
  for (FaultyCable& cable : cables) cable.unplug();
  testbed.reset();
}

ibv_qp* Pair::create_qp(End& end, ibv_qp_type type) {
  ibv_qp_init_attr attributes{.send_cq = end.cq,
                              .recv_cq = end.cq,
                              .cap = {kDepth, kDepth, kSges, kSges, kInline},
                              .qp_type = type};
  return ibv_create_qp(end.pd, &attributes);
}

void Pair::connect(const Connection& connection, ibv_qp_type type) {
  for (End* end : {&a, &b}) {
    ASSERT_EQ(end->qp != nullptr ? ibv_destroy_qp(end->qp) : 0, 0);
    end->qp = create_qp(*end, type);
    ASSERT_NE(end->qp, nullptr) << strerror(errno);
  }
  walk_to_rts(a, b, connection);
  walk_to_rts(b, a, connection);
}

void Pair::walk_to_rts(const End& end, const End& peer, const Connection& connection) {
  ibv_qp_attr attributes{.path_mtu = connection.mtu,
                         .rq_psn = connection.psn,
                         .sq_psn = connection.psn,
                         .dest_qp_num = peer.qp->qp_num,
                         .qp_access_flags = kAllAccess,
                         .ah_attr = {.dlid = testbed->identity(peer.host).lid, .port_num = 1},
                         .max_rd_atomic = connection.reads,
                         .max_dest_rd_atomic = connection.reads,
                         .min_rnr_timer = 1,
                         .port_num = 1,
                         .timeout = 14,
                         .retry_cnt = connection.retries,
                         .rnr_retry = 7};
  const bool reliable = end.qp->qp_type == IBV_QPT_RC;
  const int responder = reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0;
  const int requester =
      reliable ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC : 0;
  const std::array<std::pair<ibv_qp_state, int>, 3> steps{{
      {IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS},
      {IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | responder},
      {IBV_QPS_RTS, IBV_QP_SQ_PSN | requester},
  }};
  for (const auto& [state, mask] : steps) {
    attributes.qp_state = state;
    ASSERT_EQ(ibv_modify_qp(end.qp, &attributes, IBV_QP_STATE | mask), 0) << "to state " << state;
  }
}

std::optional<ibv_wc> Pair::poll(const End& end) {
  ibv_wc completion{};
  while (ibv_poll_cq(end.cq, 1, &completion) == 0) {
    if (testbed->wait() == Scheduler::Outcome::idle) return std::nullopt;
  }
  return completion;
}

}  // namespace hcasim::runner
