#include "runner/perf/test_plan.hpp"

#include <fmt/core.h>

#include "runner/config/option_values.hpp"
#include "runner/config/verbs_names.hpp"

namespace hcasim::runner::perf {
namespace {

// The defaults are those of perftest_parameters.h.
constexpr uint32_t kLargestOfAll = 8 << 20;
constexpr uint32_t kLargestModerated = 8192;

constexpr uint64_t kLatency = 1 << 8;
const Choices kTests{"test",
                     "ib_",
                     {{"write_lat", kLatency | IBV_WR_RDMA_WRITE},
                      {"send_lat", kLatency | IBV_WR_SEND},
                      {"read_lat", kLatency | IBV_WR_RDMA_READ},
                      {"atomic_lat", kLatency | IBV_WR_ATOMIC_FETCH_AND_ADD},
                      {"write_bw", IBV_WR_RDMA_WRITE},
                      {"send_bw", IBV_WR_SEND},
                      {"read_bw", IBV_WR_RDMA_READ},
                      {"atomic_bw", IBV_WR_ATOMIC_FETCH_AND_ADD},
                      // These are a FlowPlan's, and stand here for the message about a wrong name.
                      {"flows", 0},
                      {"all_to_all", 0},
                      {"all_reduce", 0}}};
const Choices kAtomics{
    "atomic type",
    "",
    {{"fetch_and_add", IBV_WR_ATOMIC_FETCH_AND_ADD}, {"cmp_and_swap", IBV_WR_ATOMIC_CMP_AND_SWP}}};
const Choices kConnections{
    "connection", "", {{"rc", IBV_QPT_RC}, {"uc", IBV_QPT_UC}, {"ud", IBV_QPT_UD}}};

}  // namespace

TestPlan::TestPlan(const Options& options)
    : Platform(options),
      events(options.events),
      use_srq(options.use_srq),
      no_blueflame(options.no_blueflame),
      breakdown(options.breakdown) {
  choose_test(options);
  choose_pattern(options);
  choose_sizes(options);
  choose_queues(options);
}

void TestPlan::choose_test(const Options& options) {
  const uint64_t test = kTests.read(option_value("perf", options.test));
  refuse_flow_options(options);
  latency = (test & kLatency) != 0;
  flow.place = Place::in(options.test);
  flow.opcode = static_cast<ibv_wr_opcode>(test & ~kLatency);
  need(flow.is_atomic() || options.atomic_type.empty(), "-A", "only the atomic tests have this");
  flow.opcode = read_option("-A", options.atomic_type, type::choice(kAtomics), flow.opcode);
  connection = read_option("-c", options.connection, type::choice(kConnections), connection);
  need(connection != IBV_QPT_UD || flow.takes_receive(), "-c", "UD carries only sends");
  need(connection != IBV_QPT_UC || !flow.returns_data(), "-c", "UC has no reads or atomics");
  need(!use_srq || flow.takes_receive(), "--use-srq", "only the send tests have receives");
  need(!events || flow.opcode != IBV_WR_RDMA_WRITE || !latency, "-e",
       "write_lat spins on memory, and has no event to wait for");
  const bool many = flow.opcode == IBV_WR_RDMA_WRITE && !latency;
  flow.count = read_option<uint64_t>(
      "-n", options.iterations, type::integer(latency ? 2 : 1, 1ULL << 32), many ? 5000 : 1000);
}

void TestPlan::choose_pattern(const Options& options) {
  const bool all_send = hosts > 2 || options.bidirectional;
  pattern = read_option("--pattern", options.pattern, type::choice(kPatterns),
                        all_send ? Pattern::permutation : Pattern::pair);
  need(!options.bidirectional || (!latency && hosts == 2 && pattern == Pattern::permutation), "-b",
       "this is for bandwidth tests between two hosts");
  need(hosts > 1 || pattern == Pattern::pair, "--pattern", "a pattern needs at least 2 hosts");
}

void TestPlan::choose_sizes(const Options& options) {
  const bool datagrams = connection == IBV_QPT_UD;
  uint32_t size = flow.is_atomic() ? 8 : latency ? 2 : 65536;
  size =
      read_option("-s", options.size, type::size(1, 1ULL << profile.limits.log_max_message), size);
  need(!flow.is_atomic() || (size == 8 && !options.all_sizes), options.all_sizes ? "-a" : "-s",
       "an atomic has 8 bytes");
  if (options.all_sizes) size = kLargestOfAll;
  if (datagrams && size > mtu_bytes()) {
    size = mtu_bytes();
    if (!options.size.empty())
      fmt::print(stderr, "hcasim: UD carries one MTU; -s is now {}\n", size);
  }
  for (uint32_t smaller = 2; options.all_sizes && smaller < size; smaller *= 2) {
    sizes.push_back(smaller);
  }
  sizes.push_back(size);

  if (latency) inline_size = flow.opcode == IBV_WR_RDMA_WRITE ? 220 : datagrams ? 188 : 236;
  inline_size = read_option("-I", options.inline_size, type::size(0, 1024), inline_size);
  if (flow.returns_data()) inline_size = 0;
}

void TestPlan::choose_queues(const Options& options) {
  qps = read_option("-q", options.qps, type::integer(1, 1 << 17), qps);
  flow.list = read_option("-l", options.post_list, type::integer(1, 1 << 15), 1U);
  need(!latency || qps == 1, "-q", "only the bandwidth tests have several QPs");
  need(!latency || flow.list == 1, "-l", "only the bandwidth tests have post lists");
  cores = read_option("--cores", options.cores, type::integer(1, qps), cores);

  uint32_t depth =
      read_option("-t", options.tx_depth, type::integer(1, 15'000), latency ? 1U : 128U);
  need(flow.list <= depth, "-l", "a post list cannot be longer than the TX depth (-t)");
  depth = std::max<uint64_t>(flow.list, std::min<uint64_t>(depth, flow.count));
  flow.depth = depth;
  flow.receive_depth = read_option("-r", options.rx_depth, type::integer(1, 16'384), 512U);
  if (!use_srq) flow.receive_depth = std::min<uint64_t>(*flow.receive_depth, flow.count);

  const bool moderated = sizes.back() <= kLargestModerated || options.all_sizes || events;
  const uint32_t usual = flow.list > 1 ? flow.list : moderated ? 100 : 1;
  flow.signal_every =
      std::min(read_option("-Q", options.cq_mod, type::integer(1, 1024), usual), depth);
  if (latency) flow.signal_every = 1;
  need(flow.list == 1 || flow.list % flow.signal_every == 0, "-l",
       "a post list must be a multiple of the CQ moderation (-Q)");

  const uint32_t most_reads = 1U << profile.limits.log_max_reads;
  outstanding_reads =
      read_option("-o", options.outstanding_reads, type::integer(1, most_reads), most_reads);
  flow.sges = read_option("--sges", options.sges, type::integer(1, 64), flow.sges);
  flow.regions = read_option("--regions", options.regions, type::integer(1, 1 << 22), flow.regions);
  flow.region_size = read_option("--region-size", options.region_size,
                                 type::size(1, kMaxBufferSize), flow.region_size);
}

}  // namespace hcasim::runner::perf
