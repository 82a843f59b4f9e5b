// usage: gather-bw PIECES
// Streams writes of 1 KiB that are gathered from so many places, which perftest cannot do. Prints a
// row as perftest would.

#include <cstdio>
#include <stdexcept>
#include <string>

#include "tests/exec/programs/endpoint.hpp"

namespace hcasim::programs {
namespace {

constexpr uint32_t kSize = 1024;
constexpr uint32_t kMessages = 200'000;

void stream(uint32_t pieces) {
  const Endpoint a(0);
  const Endpoint b(1);
  ibv_qp* qp = a.add_qp(a.cq, false, pieces);
  const Card peer = b.card();
  a.connect(peer, {}, qp);
  b.connect(a.card(qp));

  std::vector<ibv_sge> list;
  for (size_t piece = 0; piece < pieces; ++piece) {
    list.push_back(
        {reinterpret_cast<uint64_t>(&a.memory.at(piece * kSize)), kSize / pieces, a.region->lkey});
  }
  ibv_send_wr request{.sg_list = list.data(),
                      .num_sge = static_cast<int>(pieces),
                      .opcode = IBV_WR_RDMA_WRITE,
                      .wr = {.rdma = {peer.address, peer.rkey}}};
  ibv_send_wr* refused = nullptr;
  const auto start = std::chrono::steady_clock::now();
  for (uint32_t posted = 0, done = 0; done < kMessages; ++done) {
    for (; posted < kMessages && posted < done + Endpoint::kDepth; ++posted) {
      if (ibv_post_send(qp, &request, &refused) != 0) throw std::runtime_error("a post failed");
    }
    if (a.wait() != IBV_WC_SUCCESS) throw std::runtime_error("a write failed");
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const double rate = kMessages / time.count();
  std::printf("%u %u 0 %.2f %.6f\n", kSize, kMessages, rate * kSize / (1 << 20), rate / 1e6);
}

}  // namespace
}  // namespace hcasim::programs

int main(int argc, char** argv) { hcasim::programs::stream(argc > 1 ? std::stoul(argv[1]) : 1); }
