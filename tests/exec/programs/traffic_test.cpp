#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <span>
#include <thread>

#include "tests/exec/programs/endpoint.hpp"
#include "tests/exec/programs/simulator.hpp"

namespace hcasim::programs {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

bool readable(int fd, int milliseconds) {
  pollfd wanted{.fd = fd, .events = POLLIN};
  return poll(&wanted, 1, milliseconds) == 1 && (wanted.revents & POLLIN) != 0;
}

TEST(Timers, APeerMayReachRtrLate) {
  const Endpoint a(0);
  const Endpoint b(1);
  a.connect(b.card());
  ASSERT_EQ(a.post(IBV_WR_RDMA_WRITE, b.card()), 0);
  std::this_thread::sleep_for(20ms);
  b.connect(a.card());
  EXPECT_EQ(a.wait(), IBV_WC_SUCCESS);
}

TEST(Timers, APeerMayPostItsReceiveLate) {
  // Six waits of 82 ms, and endless ones of 10 us.
  for (const Retries retries : {Retries{.rnr_timer = 26, .rnr_count = 6}, Retries{}}) {
    const Couple couple(retries);
    ASSERT_EQ(couple.a.post(IBV_WR_SEND, {}), 0);
    std::this_thread::sleep_for(20ms);
    couple.b.post_receive();
    EXPECT_EQ(couple.a.wait(), IBV_WC_SUCCESS);
  }
}

TEST(Timers, RetriesTakeTheirTimeByTheWallClock) {
  // The specification gives code 20 as 10.24 ms.
  const Couple couple({.rnr_timer = 20, .rnr_count = 5});
  const Clock::time_point start = Clock::now();
  ASSERT_EQ(couple.a.post(IBV_WR_SEND, {}), 0);
  EXPECT_EQ(couple.a.wait(), IBV_WC_RNR_RETRY_EXC_ERR);
  EXPECT_GE(Clock::now() - start, 5 * 10240us);
}

TEST(Timers, EndlessRetriesAndFlushingLeaveTheSimulatorIdle) {
  const Couple waiting;
  ASSERT_EQ(waiting.a.post(IBV_WR_SEND, {}), 0);
  const Endpoint flushing(0);
  ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
  for (int i = 0; i < 100; ++i)
    ASSERT_EQ(
        ibv_modify_qp(i == 0 ? flushing.qp : flushing.add_qp(flushing.cq), &error, IBV_QP_STATE),
        0);

  clockid_t clock = 0;
  ASSERT_EQ(clock_getcpuclockid(simulator_process(), &clock), 0);
  const auto used = [clock] {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  std::this_thread::sleep_for(100ms);
  const auto before = used();
  std::this_thread::sleep_for(1s);
  RecordProperty("idle_us", static_cast<int>((used() - before) / 1us));
  EXPECT_LT(used() - before, 100ms);

  flushing.post_receive();
  EXPECT_EQ(flushing.wait(), IBV_WC_WR_FLUSH_ERR);
  waiting.b.post_receive();
  EXPECT_EQ(waiting.a.wait(), IBV_WC_SUCCESS);
}

TEST(Memory, RegistrationRefusesWhatTheKernelWould) {
  constexpr size_t kPage = 4096;
  const Endpoint end(0);
  auto* pages = static_cast<uint8_t*>(
      mmap(nullptr, 4 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + kPage, kPage, PROT_READ);
  mprotect(pages + 3 * kPage, kPage, PROT_NONE);
  munmap(pages + 2 * kPage, kPage);
  const auto error_of = [&](size_t offset, size_t length, int access) {
    return ibv_reg_mr(end.pd, pages + offset, length, access) != nullptr ? 0 : errno;
  };
  EXPECT_EQ(error_of(0, kPage, kAllAccess), 0);
  EXPECT_EQ(error_of(0, kPage + 1, kAllAccess), EFAULT);
  EXPECT_EQ(error_of(0, 2 * kPage, IBV_ACCESS_REMOTE_READ), 0);
  EXPECT_EQ(error_of(0, 2 * kPage + 1, IBV_ACCESS_REMOTE_READ), EFAULT);
  EXPECT_EQ(error_of(3 * kPage, 1, 0), EFAULT);
  EXPECT_EQ(error_of(0, kPage, IBV_ACCESS_REMOTE_WRITE), EINVAL);
  EXPECT_EQ(ibv_dealloc_pd(end.pd), EBUSY);
  EXPECT_EQ(ibv_destroy_cq(end.cq), EBUSY);
}

TEST(Memory, TheEndOfEightGibibytesCanBeWritten) {
  constexpr size_t kSize = size_t{8} << 30;
  Couple couple;
  auto* vast = static_cast<uint8_t*>(mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ibv_mr* region = ibv_reg_mr(couple.b.pd, vast, kSize, kAllAccess);
  ASSERT_NE(region, nullptr) << strerror(errno);
  couple.a.memory[63] = 7;
  const Card end{.rkey = region->rkey, .address = reinterpret_cast<uint64_t>(vast) + kSize - 64};
  ASSERT_EQ(couple.a.post(IBV_WR_RDMA_WRITE, end), 0);
  EXPECT_EQ(couple.a.wait(), IBV_WC_SUCCESS);
  EXPECT_EQ(vast[kSize - 1], 7);
  EXPECT_EQ(ibv_dereg_mr(region), 0);
  munmap(vast, kSize);
}

TEST(Memory, AKeyReachesOnlyItsRegion) {
  Couple couple;
  ibv_mr* half = ibv_reg_mr(couple.b.pd, couple.b.memory.data(), 64, kAllAccess);
  std::ranges::fill(couple.a.memory, 1);
  Card peer = couple.b.card();
  peer.rkey = half->rkey;
  ASSERT_EQ(couple.a.post(IBV_WR_RDMA_WRITE, peer, 0, 65), 0);
  EXPECT_EQ(couple.a.wait(), IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(std::ranges::count(couple.b.memory, 1), 0);

  ASSERT_TRUE(readable(couple.b.context->async_fd, 10'000));
  ibv_async_event event{};
  ASSERT_EQ(ibv_get_async_event(couple.b.context, &event), 0);
  EXPECT_EQ(event.event_type, IBV_EVENT_QP_ACCESS_ERR);
  ibv_ack_async_event(&event);
  EXPECT_FALSE(readable(couple.b.context->async_fd, 0));
}

TEST(Memory, EachRequestCarriesWhatWasThereWhenItWasPosted) {
  constexpr size_t kSlot = 96;
  constexpr size_t kSlots = 32;
  Couple couple;
  const Card peer = couple.b.card();
  for (size_t sent = 0; sent < 100'000; ++sent) {
    const size_t at = sent % kSlots * kSlot;
    if (sent >= kSlots) {
      ASSERT_EQ(couple.a.wait(), IBV_WC_SUCCESS);
      ASSERT_EQ(std::memcmp(&couple.a.memory[at], &couple.b.memory[at], kSlot), 0) << sent;
    }
    std::memset(&couple.a.memory[at], static_cast<int>(sent / kSlots + 1), kSlot);
    ASSERT_EQ(couple.a.post(IBV_WR_RDMA_WRITE, peer, at, kSlot), 0);
  }
}

TEST(Memory, AReadSeesTheWriteAndTheAtomicsBeforeIt) {
  Couple couple;
  const Card peer = couple.b.card();
  const auto word = [](const Endpoint& end, size_t at) {
    return *reinterpret_cast<const uint64_t*>(&end.memory[at]);
  };
  Card shifted = peer;
  shifted.address -= 64;
  for (uint8_t round = 1; round < 200; ++round) {
    couple.a.memory[0] = round;
    ASSERT_EQ(couple.a.post(IBV_WR_RDMA_WRITE, peer, 0, 8), 0);
    for (int i = 0; i < 3; ++i)
      ASSERT_EQ(couple.a.post(IBV_WR_ATOMIC_FETCH_AND_ADD, shifted, 64, 8), 0);
    ASSERT_EQ(couple.a.post(IBV_WR_RDMA_READ, shifted, 64, 8), 0);
    for (int i = 0; i < 5; ++i) ASSERT_EQ(couple.a.wait(), IBV_WC_SUCCESS);
    ASSERT_EQ(word(couple.a, 64), round + 3U);
    ASSERT_EQ(word(couple.b, 0), round + 3U);
  }
}

TEST(Memory, AtomicsThatWalkOverWordsSeeEachOther) {
  constexpr size_t kWords = 8;
  constexpr uint32_t kRounds = 20;
  const Couple couple;
  const Card peer = couple.b.card();
  for (uint32_t round = 0; round < kRounds; ++round) {
    for (uint32_t i = 0; i < Endpoint::kDepth; ++i)
      ASSERT_EQ(couple.a.post(IBV_WR_ATOMIC_FETCH_AND_ADD, peer, i % kWords * 8, 8), 0);
    for (uint32_t i = 0; i < Endpoint::kDepth; ++i) ASSERT_EQ(couple.a.wait(), IBV_WC_SUCCESS);
  }
  for (const uint64_t sum :
       std::span(reinterpret_cast<const uint64_t*>(couple.b.memory.data()), kWords))
    EXPECT_EQ(sum, kRounds * Endpoint::kDepth / kWords);
}

TEST(Memory, TheLastWordOfAWriteIsSeenLast) {
  constexpr size_t kSlot = 1000;
  constexpr size_t kSlots = 32;
  Couple couple;
  const Card peer = couple.b.card();
  for (int round = 1; round < 250; ++round) {
    std::ranges::fill(couple.a.memory, round);
    for (size_t slot = 0; slot < kSlots; ++slot)
      ASSERT_EQ(couple.a.post(IBV_WR_RDMA_WRITE, peer, slot * kSlot, kSlot), 0);
    for (size_t end = kSlot; end <= kSlots * kSlot; end += kSlot) {
      while (std::atomic_ref(couple.b.memory[end - 1]).load() != round) {
      }
      ASSERT_EQ(std::memcmp(&couple.a.memory[end - kSlot], &couple.b.memory[end - kSlot], kSlot),
                0);
    }
    for (size_t slot = 0; slot < kSlots; ++slot) ASSERT_EQ(couple.a.wait(), IBV_WC_SUCCESS);
  }
}

TEST(Memory, BothEndsMayBeOnOneAdapter) {
  Endpoint a(1);
  const Endpoint b(1);
  a.connect(b.card());
  b.connect(a.card());
  std::iota(a.memory.begin(), a.memory.end(), 1);
  ASSERT_EQ(a.post(IBV_WR_RDMA_WRITE, b.card(), 0, a.memory.size()), 0);
  EXPECT_EQ(a.wait(), IBV_WC_SUCCESS);
  EXPECT_EQ(a.memory, b.memory);
}

TEST(UnreadEvents, ThousandsMayWaitUnread) {
  constexpr unsigned kEvents = 3000;
  const Couple couple;
  const Endpoint& a = couple.a;
  const Card peer = couple.b.card();
  std::vector<ibv_cq*> cqs;
  for (unsigned i = 0; i < kEvents; ++i) {
    ibv_cq* cq = cqs.emplace_back(ibv_create_cq(a.context, 1, nullptr, a.channel, 0));
    ibv_qp* qp = a.add_qp(cq);
    a.connect(peer, {}, qp);
    ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
    ASSERT_EQ(ibv_req_notify_cq(cq, 0), 0);
    ASSERT_EQ(a.post(IBV_WR_RDMA_WRITE, peer, 0, 0, 0, qp), 0);
    ASSERT_EQ(ibv_modify_qp(qp, &error, IBV_QP_STATE), 0);
  }
  for (ibv_cq* expected : cqs) {
    ASSERT_TRUE(readable(a.channel->fd, 10'000));
    ibv_cq* cq = nullptr;
    void* context = nullptr;
    ASSERT_EQ(ibv_get_cq_event(a.channel, &cq, &context), 0);
    ASSERT_EQ(cq, expected);
  }
  EXPECT_FALSE(readable(a.channel->fd, 0));
}

/// One thread's QPs, all on the one context and so on the same few registers.
class Poster {
 public:
  static constexpr uint64_t kQps = 32;
/// With one at a time, a later doorbell cannot make up for a lost one.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  static constexpr uint64_t kRequestsPerQp = 200;  // A sanitized simulator would take minutes.
#else
  static constexpr uint64_t kRequestsPerQp = 8000;
#endif

  Poster(const Endpoint& a, const Endpoint& b) : a_(a), peer_(b.card()) {
    for (uint64_t i = 0; i < kQps; ++i) {
      ibv_qp* far = b.add_qp(b.cq);
      qps_.push_back(a.add_qp(cq_, i % 2 == 0));
      a.connect(b.card(far), {}, qps_.back());
      b.connect(a.card(qps_.back()), {}, far);
    }
  }

  void run() {
    std::vector<uint64_t> completed(kQps);
    for (uint64_t qp = 0; qp < kQps; ++qp) post(qp);
    Clock::time_point last = Clock::now();
    for (uint64_t total = 0; total < kQps * kRequestsPerQp;) {
      std::array<ibv_wc, kQps> found{};
      const int count = ibv_poll_cq(cq_, kQps, found.data());
      ASSERT_GE(count, 0);
      if (count != 0) last = Clock::now();
      ASSERT_LT(Clock::now() - last, 30s) << "a doorbell was lost after " << total;
      for (const ibv_wc& completion : std::span(found).first(count)) {
        const uint64_t qp = completion.wr_id % kQps;
        ASSERT_TRUE(completion.status == IBV_WC_SUCCESS &&
                    completion.wr_id / kQps == completed[qp]);
        if (++completed[qp] < kRequestsPerQp) post(completion.wr_id + kQps);
        ++total;
      }
    }
    ibv_wc extra{};
    EXPECT_EQ(ibv_poll_cq(cq_, 1, &extra), 0);
  }

 private:
  void post(uint64_t id) {
    ibv_qp* qp = qps_[id % kQps];
    ibv_qp_ex* extended = ibv_qp_to_qp_ex(qp);
    if (extended == nullptr) {
      ASSERT_EQ(a_.post(IBV_WR_RDMA_WRITE, peer_, 0, 16, id, qp), 0);
      return;
    }
    ibv_wr_start(extended);
    extended->wr_id = id;
    extended->wr_flags = 0;
    ibv_wr_rdma_write(extended, peer_.rkey, peer_.address);
    ibv_wr_set_sge(extended, a_.region->lkey, reinterpret_cast<uint64_t>(a_.memory.data()), 16);
    ASSERT_EQ(ibv_wr_complete(extended), 0);
  }

  const Endpoint& a_;
  Card peer_;
  ibv_cq* cq_ = ibv_create_cq(a_.context, kQps, nullptr, nullptr, 0);
  std::vector<ibv_qp*> qps_;
};

TEST(Doorbells, NoneIsLostAmongEightThreadsAndTwoMillionRequests) {
  const Endpoint a(0);
  const Endpoint b(1);
  std::vector<Poster> posters;
  for (int i = 0; i < 8; ++i) posters.emplace_back(a, b);
  std::vector<std::jthread> threads;
  for (Poster& poster : posters) threads.emplace_back(&Poster::run, &poster);
}

}  // namespace
}  // namespace hcasim::programs
