#include <cstdio>

#include "runner/config/profiles.hpp"

namespace hcasim::runner {

template <>
struct Codec<FirmwareVersion> {
  static void read(const Key&, const Node& node, Reading&, FirmwareVersion& out) {
    char more = 0;
    if (std::sscanf(node.scalar("a version").c_str(), "%4hu.%4hu.%4hu%c", &out.major, &out.minor,
                    &out.patch, &more) != 3) {
      node.refuse("expected three numbers, as in 16.35.2000");
    }
  }
};

namespace {

using namespace type;

Type nanoseconds() { return real(0, 1e9); }
Type cycles() { return real(0, 1e9); }
Type gbps() { return real(0.1, 1e5); }

const Choices kCqeSizes{"CQE size", "", {{"32", 32}, {"64", 64}}};
const Choices kLanes{"width", "x", {{"1", 1}, {"2", 2}, {"4", 4}, {"8", 8}, {"16", 16}}};
const Choices kTlpSizes{
    "size",
    "",
    {{"128", 128}, {"256", 256}, {"512", 512}, {"1024", 1024}, {"2048", 2048}, {"4096", 4096}}};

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
    .key("max_receive_wqe_bytes", &S::max_receive_wqe_bytes, size(16, 512), "The largest receive WQE");
  return table;
}

const Table& pcie_keys() {
  using S = PcieProfile;
  static const Table table = Keys<S>("pcie", "The slot that the adapter is in.")
    .key("generation", &S::generation, integer(1, 5), "PCIe generation")
    .key("lanes", &S::lanes, choice(kLanes), "Width of the link")
    .key("max_payload", &S::max_payload, choice(kTlpSizes), "Bytes of data in a TLP")
    .key("max_read_request", &S::max_read_request, choice(kTlpSizes), "Bytes that one read asks for")
    .key("doorbell_latency_ns", &S::doorbell_latency_ns, nanoseconds(), "From a processor's store to the adapter")
    .key("read_latency_ns", &S::read_latency_ns, nanoseconds(), "From a read request to its first data")
    .key("write_latency_ns", &S::write_latency_ns, nanoseconds(), "From a write leaving the adapter until a processor can see it");
  return table;
}

const Table& link_keys() {
  using S = LinkProfile;
  static const Table table = Keys<S>("link", "The port, its cable and the switch.")
    .key("infiniband_gbps", &S::infiniband_gbps, gbps(), "Data rate on InfiniBand, after line encoding")
    .key("ethernet_gbps", &S::ethernet_gbps, gbps(), "Data rate on Ethernet")
    .key("cable_latency_ns", &S::cable_latency_ns, nanoseconds(), "From port to port, with both physical layers")
    .key("switch_latency_ns", &S::switch_latency_ns, nanoseconds(), "Through a switch");
  return table;
}

const Table& pipeline_keys() {
  using S = PipelineProfile;
  static const Table table = Keys<S>("pipeline", "The adapter's engines. Times are cycles of the core clock.")
    .key("wqe_interval", &S::wqe_interval, cycles(), "The send engine starts a WQE this often at best")
    .key("packet_interval", &S::packet_interval, cycles(), "The receive engine starts a packet this often at best")
    .key("send_latency", &S::send_latency, cycles(), "Through the send engine")
    .key("receive_latency", &S::receive_latency, cycles(), "Through the receive engine")
    .key("completion_latency", &S::completion_latency, cycles(), "From a finished request to its CQE")
    .key("send_buffer_bytes", &S::send_buffer_bytes, size(8192, 1 << 24), "How far the send engine works ahead of the wire")
    .key("min_ack_timeout", &S::min_ack_timeout, integer(0, 31), "Smaller values of a QP's `timeout` count as this");
  return table;
}

const Table& host_keys() {
  using S = HostProfile;
  static const Table table = Keys<S>("host", "What software spends in the provider's calls.")
    .key("post_ns", &S::post_ns, nanoseconds(), "For each request that is posted")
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
    .key("cqe_size", &S::cqe_size, choice(kCqeSizes), "Bytes of a CQE on mlx4, where the driver chooses")
    .key("limits", &S::limits, record(limit_keys), "How much it can hold")
    .key("pcie", &S::pcie, record(pcie_keys), "Its slot")
    .key("link", &S::link, record(link_keys), "Its port and the fabric")
    .key("pipeline", &S::pipeline, record(pipeline_keys), "Its engines")
    .key("host", &S::host, record(host_keys), "The cost of software");
  return table;
}
// clang-format on

}  // namespace hcasim::runner
