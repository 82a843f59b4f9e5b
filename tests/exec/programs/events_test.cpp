// Events, as Linux's uverbs_main.c and ucma.c keep them: all of them and in order, with a
// descriptor that is readable exactly while one waits.

#include <arpa/inet.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "tests/exec/programs/drained_qps.hpp"
#include "tests/exec/programs/endpoint.hpp"

namespace hcasim::programs {
namespace {

bool has_event(int fd, int milliseconds = 0) {
  pollfd wanted{.fd = fd, .events = POLLIN};
  return poll(&wanted, 1, milliseconds) == 1;
}

/// Returns how often another thread found the descriptor without an event during `work`.
template <class Work>
int gaps_during(int fd, Work work) {
  std::atomic<bool> done = false;
  int gaps = 0;
  std::thread watcher([&] {
    while (!done) gaps += has_event(fd) ? 0 : 1;
  });
  work();
  done = true;
  watcher.join();
  return gaps;
}

class Events : public testing::Test {
 protected:
  Events() { fcntl(fd, F_SETFL, O_NONBLOCK); }

  const Endpoint end{0};
  const int fd = end.context->async_fd;
  DrainedQps drained{end.pd, end.cq, [this] { ibv_dealloc_pd(ibv_alloc_pd(end.context)); }};
};

TEST_F(Events, AnyNumberWaitAndComeWithoutAGap) {
  const std::vector<ibv_qp*> raised = drained.raise(12'000, 7);
  EXPECT_EQ(drained.take_all(), raised);
  EXPECT_FALSE(has_event(fd));
}

TEST_F(Events, AllReachADuplicateOfTheDescriptor) {
  const std::vector<ibv_qp*> raised = drained.raise(11'000, 7);
  const int duplicate = dup(fd);
  for (const ibv_qp* qp : raised) {
    ib_uverbs_async_event_desc event{};
    ASSERT_TRUE(has_event(duplicate, 20'000));
    ASSERT_EQ(read(duplicate, &event, sizeof event), sizeof event);
    ASSERT_EQ(event.element, reinterpret_cast<uint64_t>(qp));
  }
  close(duplicate);
}

TEST_F(Events, AReadTakesOneWholeEvent) {
  drained.raise(2, 1);
  std::array<ib_uverbs_async_event_desc, 2> room{};
  EXPECT_EQ(read(fd, room.data(), sizeof room[0] - 1), -1);
  EXPECT_EQ(errno, EINVAL);
  EXPECT_EQ(read(fd, room.data(), sizeof room), sizeof room[0]);
  EXPECT_EQ(read(fd, room.data(), sizeof room), sizeof room[0]);
}

// libibverbs waits for the acknowledgements that the kernel says are due, so a wrong count hangs.
TEST_F(Events, DestroyingWithdrawsOnlyTheObjectsOwn) {
  constexpr size_t kQps = 400;
  std::vector<ibv_qp*> raised = drained.raise(3 * kQps, kQps);
  const std::vector<ibv_qp*> qps(raised.begin(), raised.begin() + kQps);
  for (int i = 0; i < 5; ++i) {
    ASSERT_EQ(drained.take(), raised.front());
    raised.erase(raised.begin());
  }
  const auto destroy_most = [&] {
    for (size_t i = 0; i < kQps; ++i) {
      if (i % 50 == 9) continue;
      std::erase(raised, qps[i]);
      EXPECT_EQ(ibv_destroy_qp(qps[i]), 0);
    }
  };
  EXPECT_EQ(gaps_during(fd, destroy_most), 0);
  EXPECT_EQ(drained.take_all(), raised);
}

TEST_F(Events, AReaderMissesNoneWhileOtherObjectsAreDestroyed) {
  constexpr size_t kQps = 600;
  std::vector<ibv_qp*> raised = drained.raise(2 * kQps, kQps);
  const std::vector<ibv_qp*> doomed(raised.begin() + 1, raised.begin() + kQps - 1);
  const auto is_doomed = [&](ibv_qp* qp) { return std::ranges::count(doomed, qp) != 0; };
  std::thread destroyer([&] {
    for (ibv_qp* qp : doomed) EXPECT_EQ(ibv_destroy_qp(qp), 0);
  });
  std::vector<ibv_qp*> taken;
  while (ibv_qp* qp = drained.take()) {
    taken.push_back(qp);
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  destroyer.join();
  std::erase_if(raised, is_doomed);
  std::erase_if(taken, is_doomed);
  EXPECT_EQ(taken, raised);
}

TEST_F(Events, CompletionEventsWaitAndAreWithdrawnToo) {
  fcntl(end.channel->fd, F_SETFL, O_NONBLOCK);
  std::vector<ibv_qp*> qps;
  for (int i = 0; i < 400; ++i) {
    ibv_cq* cq = ibv_create_cq(end.context, 1, nullptr, end.channel, 0);
    ibv_qp* qp = qps.emplace_back(end.add_qp(cq));
    ibv_recv_wr request{};
    ibv_recv_wr* refused = nullptr;
    ibv_qp_attr failed{.qp_state = IBV_QPS_ERR};
    ASSERT_EQ(ibv_req_notify_cq(cq, 0), 0);
    ASSERT_EQ(ibv_post_recv(qp, &request, &refused), 0);
    ASSERT_EQ(ibv_modify_qp(qp, &failed, IBV_QP_STATE), 0);
    for (ibv_wc flushed{}; ibv_poll_cq(cq, 1, &flushed) == 0;) {
    }
  }
  const auto destroy_every_other = [&] {
    for (size_t i = 0; i < qps.size(); i += 2) {
      ibv_cq* cq = qps[i]->recv_cq;
      EXPECT_EQ(ibv_destroy_qp(qps[i]), 0);
      EXPECT_EQ(ibv_destroy_cq(cq), 0);
    }
  };
  EXPECT_EQ(gaps_during(end.channel->fd, destroy_every_other), 0);
  for (size_t i = 1; i < qps.size(); i += 2) {
    ibv_cq* cq = nullptr;
    void* unused = nullptr;
    ASSERT_EQ(ibv_get_cq_event(end.channel, &cq, &unused), 0);
    ASSERT_EQ(cq, qps[i]->recv_cq);
  }
  EXPECT_FALSE(has_event(end.channel->fd));
}

TEST_F(Events, AConnectionManagersChannelStaysReadableAsMoreCome) {
  rdma_event_channel* channel = rdma_create_event_channel();
  const auto resolve = [channel] {
    sockaddr_in peer{AF_INET, htons(7), {inet_addr("127.0.0.1")}};
    rdma_cm_id* id = nullptr;
    EXPECT_EQ(rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP), 0);
    EXPECT_EQ(rdma_resolve_addr(id, nullptr, reinterpret_cast<sockaddr*>(&peer), 1000), 0);
    return id;
  };
  resolve();
  ASSERT_TRUE(has_event(channel->fd, 20'000));
  const auto add_and_withdraw = [&] {
    for (int i = 0; i < 2000; ++i) rdma_destroy_id(resolve());
  };
  EXPECT_EQ(gaps_during(channel->fd, add_and_withdraw), 0);
  rdma_destroy_event_channel(channel);
}

}  // namespace
}  // namespace hcasim::programs
