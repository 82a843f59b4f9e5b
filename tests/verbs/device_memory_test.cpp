#include <numeric>

#include "tests/verbs/pair.hpp"

namespace hcasim::runner {
namespace {

class DeviceMemory : public Pair {
 protected:
  ibv_dm* allocate(size_t length) {
    ibv_alloc_dm_attr wanted{.length = length};
    return ibv_alloc_dm(b.context, &wanted);
  }

  void transfer(ibv_wr_opcode opcode, ibv_sge local, uint32_t rkey, uint64_t remote,
                ibv_wc_status status) {
    ibv_send_wr request{
        .sg_list = &local, .num_sge = 1, .opcode = opcode, .send_flags = IBV_SEND_SIGNALED};
    request.wr.rdma = {remote, rkey};
    ibv_send_wr* refused = nullptr;
    ASSERT_EQ(ibv_post_send(a.qp, &request, &refused), 0);
    EXPECT_EQ(poll(a).value_or(ibv_wc{.status = IBV_WC_GENERAL_ERR}).status, status);
  }
};

TEST_P(DeviceMemory, APeerAndTheCopyCallsSeeTheSameBytes) {
  constexpr uint32_t kOffset = 100;
  constexpr uint32_t kLength = 9000;
  start(1 << 16, true);
  connect();
  ibv_dm* earlier = allocate(64);
  ASSERT_NE(earlier, nullptr);
  ibv_dm* memory = allocate(kOffset + kLength);
  ASSERT_NE(memory, nullptr);
  ibv_mr* region =
      ibv_reg_dm_mr(b.pd, memory, kOffset, kLength, kAllAccess | IBV_ACCESS_ZERO_BASED);
  ASSERT_NE(region, nullptr);

  std::vector<uint8_t> bytes(kLength);
  std::iota(bytes.begin(), bytes.end(), 1);
  ASSERT_EQ(ibv_memcpy_to_dm(memory, kOffset, bytes.data(), kLength), 0);
  transfer(IBV_WR_RDMA_READ, a.sge(0, kLength), region->rkey, 0, IBV_WC_SUCCESS);
  EXPECT_TRUE(std::equal(bytes.begin(), bytes.end(), a.memory.begin()));

  transfer(IBV_WR_RDMA_WRITE, a.sge(7, 5000), region->rkey, 4000, IBV_WC_SUCCESS);
  ASSERT_EQ(ibv_memcpy_from_dm(bytes.data(), memory, kOffset + 4000, 5000), 0);
  EXPECT_TRUE(std::equal(bytes.data(), &bytes[5000], &a.memory[7]));

  transfer(IBV_WR_RDMA_READ, a.sge(0, 8), region->rkey, kLength - 4, IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(ibv_free_dm(memory), EBUSY);
  EXPECT_EQ(ibv_dereg_mr(region), 0);
  EXPECT_EQ(ibv_free_dm(memory), 0);
  EXPECT_EQ(ibv_free_dm(earlier), 0);
}

TEST_P(DeviceMemory, RunsOutAndComesBack) {
  start();
  ibv_device_attr_ex device{};
  ASSERT_EQ(ibv_query_device_ex(b.context, nullptr, &device), 0);
  ASSERT_EQ(device.max_dm_size, 128U << 10);
  ibv_dm* all = allocate(device.max_dm_size);
  ASSERT_NE(all, nullptr);
  EXPECT_EQ(allocate(4), nullptr);
  EXPECT_EQ(ibv_reg_dm_mr(b.pd, all, 4, device.max_dm_size, IBV_ACCESS_ZERO_BASED), nullptr);
  EXPECT_EQ(ibv_free_dm(all), 0);
  ibv_dm* again = allocate(4);
  ASSERT_NE(again, nullptr);
  EXPECT_EQ(ibv_free_dm(again), 0);
}

INSTANTIATE_TEST_SUITE_P(, DeviceMemory, testing::Values("connectx-5"),
                         [](const auto&) { return "connectx_5"; });

}  // namespace
}  // namespace hcasim::runner
