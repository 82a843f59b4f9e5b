#include <bit>
#include <cstdio>

#include "runner/config/profiles.hpp"

namespace hcasim::runner {

template <>
struct Codec<FirmwareVersion> {
  static void read(const Key&, const Node& node, Reading&, FirmwareVersion& out) {
    const std::string& text = node.scalar("a version");
    char more = 0;
    if (text.find('-') != std::string::npos ||
        std::sscanf(text.c_str(), "%4hu.%4hu.%4hu%c", &out.major, &out.minor, &out.patch, &more) !=
            3) {
      node.refuse("expected three numbers, as in 16.35.2000");
    }
  }
};

namespace {

using namespace type;

Type nanoseconds() { return real(0, 1e9); }
Type cycles() { return real(0, 1e9); }

const Choices kCqeSizes{"CQE size", "", {{"32", 32}, {"64", 64}}};
const Choices kLanes{"width", "x", {{"1", 1}, {"2", 2}, {"4", 4}, {"8", 8}, {"16", 16}}};

/// Up to 4096.
Choices powers_of_two(std::string_view what, uint32_t least) {
  constexpr std::array kNames{"1",   "2",   "4",   "8",    "16",   "32",  "64",
                              "128", "256", "512", "1024", "2048", "4096"};
  Choices choices{what};
  for (uint32_t log = std::countr_zero(least); log < kNames.size(); ++log) {
    choices.all.emplace_back(kNames[log], 1U << log);
  }
  return choices;
}
const Choices kTlpSizes = powers_of_two("size", 128);
const Choices kCompletionSizes = powers_of_two("size", 64);
const Choices kCounts = powers_of_two("power of two", 1);

// clang-format off
const Table& limit_keys() {
  using S = Limits;
  static const Table table = Keys<S>("limits", "What the adapter reports that it can hold. Each `log_` key is a power of two.")
    .key("log_max_qps", &S::log_max_qps, integer(8, 24), "QPs")
    .key("log_max_queue_size", &S::log_max_queue_size, integer(4, 15), "Entries of a send or receive queue")
    .key("log_max_cqs", &S::log_max_cqs, integer(8, 24), "CQs")
    .key("log_max_cq_size", &S::log_max_cq_size, integer(4, 22), "Entries of a CQ")
    .key("log_max_srqs", &S::log_max_srqs, integer(8, 24), "SRQs")
    .key("log_max_srq_size", &S::log_max_srq_size, integer(4, 15), "Entries of an SRQ")
    .key("log_max_keys", &S::log_max_keys, integer(8, 24), "Regions and windows")
    .key("log_max_pds", &S::log_max_pds, integer(4, 24), "Protection domains")
    .key("log_max_reads", &S::log_max_reads, integer(0, 7), "Reads and atomics in flight on a QP")
    .key("log_max_message", &S::log_max_message, integer(12, 31), "Bytes of a message")
    .key("max_send_wqe_bytes", &S::max_send_wqe_bytes, size(64, kMaxWqeSize), "The largest send WQE")
    .key("max_receive_wqe_bytes", &S::max_receive_wqe_bytes, size(16, 512), "The largest receive WQE")
    .key("needs_inline_header", &S::needs_inline_header, flag(), "mlx5: a raw send must have its Ethernet header in the WQE, as on ConnectX-4 Lx");
  return table;
}

const Table& pcie_keys() {
  using S = PcieProfile;
  static const Table table = Keys<S>("pcie", "The slot that the adapter is in.")
    .key("generation", &S::generation, integer(1, 5), "PCIe generation")
    .key("lanes", &S::lanes, choice(kLanes), "Width of the link")
    .key("max_payload", &S::max_payload, choice(kTlpSizes), "Bytes of data in a TLP")
    .key("max_read_request", &S::max_read_request, choice(kTlpSizes), "Bytes that one read asks for")
    .key("read_completion", &S::read_completion, choice(kCompletionSizes), "Bytes in which the host answers a read; at most `max_payload` count")
    .key("outstanding_reads", &S::outstanding_reads, integer(1, 4096), "Read requests in flight")
    .key("doorbell_latency_ns", &S::doorbell_latency_ns, nanoseconds(), "From a processor's store to the adapter")
    .key("blueflame_line_ns", &S::blueflame_line_ns, nanoseconds(), "More, for each 64 bytes of a BlueFlame copy after the first")
    .key("read_latency_ns", &S::read_latency_ns, nanoseconds(), "From a read request to its first data")
    .key("write_latency_ns", &S::write_latency_ns, nanoseconds(), "From a write leaving the adapter until a processor can see it");
  return table;
}

const Table& pipeline_keys() {
  using S = PipelineProfile;
  static const Table table = Keys<S>("pipeline", "The adapter's engines. Times are cycles of the core clock.")
    .key("units", &S::units, choice(kCounts), "Processing units. A QP always runs on the same one")
    .key("wqe_interval", &S::wqe_interval, cycles(), "A unit starts a WQE, or the answer to a read, this often at best")
    .key("response_interval", &S::response_interval, cycles(), "More for a read or an atomic, to place its response")
    .key("packet_interval", &S::packet_interval, cycles(), "The receive engine starts a packet this often at best")
    .key("send_latency", &S::send_latency, cycles(), "Through the send engine")
    .key("receive_latency", &S::receive_latency, cycles(), "Through the receive engine")
    .key("completion_latency", &S::completion_latency, cycles(), "From a finished request to its CQE")
    .key("atomic_latency", &S::atomic_latency, cycles(), "An atomic holds its lock for a PCIe read and this long")
    .key("atomic_locks", &S::atomic_locks, choice(kCounts), "Locks among which addresses are spread")
    .key("datapath_bytes", &S::datapath_bytes, real(1, 1e6), "Bytes of payload that a cycle moves through the receive engine; it adds latency only")
    .key("coalesced_acks", &S::coalesced_acks, integer(1, 64), "One ACK answers up to this many requests that follow each other closely")
    .key("receive_buffer_bytes", &S::receive_buffer_bytes, size(8192, 1 << 28), "What the port holds while PCIe is slower than the wire")
    .key("send_buffer_bytes", &S::send_buffer_bytes, size(8192, 1 << 24), "How far the send engine works ahead of the wire")
    .key("min_ack_timeout", &S::min_ack_timeout, integer(0, 31), "Smaller values of a QP's `timeout` count as this");
  return table;
}

const Table& cache_keys() {
  using S = CacheProfile;
  static const Table table = Keys<S>("cache", "What the adapter keeps on chip. A miss reads host memory.")
    .key("qp_contexts", &S::qp_contexts, integer(1, 1 << 20), "QPs")
    .key("keys", &S::keys, integer(1, 1 << 20), "Regions and windows")
    .key("translations", &S::translations, integer(8, 1 << 24), "Pages of 4 KiB")
    .key("parallel_misses", &S::parallel_misses, real(0.1, 4096), "Misses that are served at once, on average");
  return table;
}

const Table& command_keys() {
  using S = CommandProfile;
  const auto microseconds = [] { return real(0, 1e7); };
  static const Table table = Keys<S>("commands", "How long the firmware takes, in microseconds. A command takes effect when it has been fetched, and is answered this much later.")
    .key("create_qp_us", &S::create_qp_us, microseconds(), "To make a QP, a DCT, an SQ or an RQ; on mlx4, to take a QP out of RESET")
    .key("modify_qp_us", &S::modify_qp_us, microseconds(), "To change the state of one, or destroy it")
    .key("create_queue_us", &S::create_queue_us, microseconds(), "To make a CQ, an EQ or an SRQ")
    .key("create_key_us", &S::create_key_us, microseconds(), "To make a region, a window or a UMEM")
    .key("other_us", &S::other_us, microseconds(), "Any other command")
    .key("reset_us", &S::reset_us, microseconds(), "To start again after a reset");
  return table;
}

const Table& host_keys() {
  using S = HostProfile;
  static const Table table = Keys<S>("host", "What software spends in the provider's calls.")
    .key("post_ns", &S::post_ns, nanoseconds(), "For each send request, before the doorbell")
    .key("poll_ns", &S::poll_ns, nanoseconds(), "For each completion that is polled")
    .key("doorbell_ns", &S::doorbell_ns, nanoseconds(), "After each call that rings a doorbell, for its fence")
    .key("post_receive_ns", &S::post_receive_ns, nanoseconds(), "For each receive that is posted")
    .key("wake_ns", &S::wake_ns, nanoseconds(), "From an interrupt until the thread that waits for it runs");
  return table;
}

}  // namespace

const Table& profile_keys() {
  using S = AdapterProfile;
  static const Table table = Keys<S>("profile", "One model of adapter in its usual surroundings. A profile's file can also have `extends`, with the name or path of the profile that it starts from.")
    .key("name", &S::name, text(), "What reports call it; by default the file's name")
    .key("family", &S::family, choice(family_names()), "Its formats, and the provider that drives it")
    .key("part_id", &S::part_id, integer(0, 0xffff), "The PCI device id")
    .key("firmware", &S::firmware, text(), "The version that it reports, such as 16.35.2000")
    .key("core_clock_mhz", &S::core_clock_mhz, real(1, 1e4), "The clock of cycles and timestamps")
    .key("roce_v2", &S::roce_v2, flag(), "It has RoCE v2 as well as v1")
    .key("grh_flag_on_connections", &S::grh_flag_on_connections, flag(), "Receives on RC, UC and XRC tell of a GRH or an IP header too, as datagrams do")
    .key("queue_checks", &S::queue_checks, flag(), "Warn of mistakes with queues that hardware lets pass; `exec` always does")
    .key("cqe_size", &S::cqe_size, choice(kCqeSizes), "Bytes of a CQE on mlx4, where the driver chooses")
    .key("device_memory", &S::device_memory, size(0, 1 << 20), "mlx5: what `ibv_alloc_dm` can hand out")
    .key("limits", &S::limits, record(limit_keys), "How much it can hold")
    .key("pcie", &S::pcie, record(pcie_keys), "Its slot")
    .key("link", &S::link, record(link_keys), "Its port and the fabric")
    .key("congestion", &S::congestion, record(congestion_keys), "Its congestion control")
    .key("pipeline", &S::pipeline, record(pipeline_keys), "Its engines")
    .key("cache", &S::cache, record(cache_keys), "Its caches")
    .key("commands", &S::commands, record(command_keys), "Its firmware")
    .key("host", &S::host, record(host_keys), "The cost of software");
  return table;
}
// clang-format on

}  // namespace hcasim::runner
