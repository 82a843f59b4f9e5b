#include <infiniband/mlx5dv.h>

#include "runner/config/profiles.hpp"
#include "runner/config/verbs_names.hpp"
#include "runner/scenario/scenario.hpp"

namespace hcasim::runner {
namespace {

using namespace type;

constexpr std::string_view kPdHelp =
    "Its protection domain, by any name; by default the host's own";

const Choices kWindowTypes{
    "window type", "ibv_mw_type_", {{"1", IBV_MW_TYPE_1}, {"2", IBV_MW_TYPE_2}}};
const Choices kSrqTypes{
    "SRQ type", "ibv_srqt_", {{"basic", IBV_SRQT_BASIC}, {"xrc", IBV_SRQT_XRC}}};
const Choices kCqeSizes{"CQE size", "", {{"32", 32}, {"64", 64}, {"128", 128}}};
const Choices kCompressions{"mini CQE format",
                            "mlx5dv_cqe_res_format_",
                            {{"hash", MLX5DV_CQE_RES_FORMAT_HASH},
                             {"csum", MLX5DV_CQE_RES_FORMAT_CSUM},
                             {"csum_stridx", MLX5DV_CQE_RES_FORMAT_CSUM_STRIDX}}};

// clang-format off
const Table& host_keys() {
  using S = HostSpec;
  static const Table table = Keys<S>("hosts", "A host has one adapter with one port. It needs an entry here only to state one of these.")
    .key("lmc", &S::lmc, integer(0, 7), "On InfiniBand, the port has 2^lmc LIDs")
    .key("vlans", &S::vlans, integer(1, 4094), "VLANs that it has addresses in, besides those of its QPs")
    .key("fragmented_memory", &S::fragmented_memory, flag(), "No two pages are neighbours on the bus, so each page boundary splits a transfer");
  return table;
}

const Table& region_keys() {
  using S = RegionSpec;
  static const Table table = Keys<S>("region", "The part of a buffer that is registered.")
    .shorthand("length")
    .key("offset", &S::offset, size(0, kMaxBufferSize), "Where it starts in the buffer")
    .key("length", &S::length, size(0, kMaxBufferSize), "By default the rest of the buffer");
  return table;
}

const Table& buffer_keys() {
  using S = BufferSpec;
  static const Table table = keys_of_object<S>("buffers", "Registered memory. Its address is the same in every run, and above 4 GiB. A page costs nothing until it is written.")
    .key("size", &S::size, size(1, kMaxBufferSize), "By default the size of `data`")
    .key("data", &S::data, record(data_keys), "Its contents; the rest is zero")
    .key("access", &S::access, choice_set(names::kAccess), "The rights of its region")
    .key("pd", &S::pd, text(), kPdHelp)
    .key("page_offset", &S::page_offset, size(0, kPageSize - 1), "Where it starts in its first page")
    .key("region", &S::region, record(region_keys), "Register only this part");
  return table;
}

const Table& window_keys() {
  using S = WindowSpec;
  static const Table table = keys_of_object<S>("windows", "Memory windows. A `post_send` with the opcode `bind_mw` binds one.")
    .key("type", &S::type, choice(kWindowTypes), "Type 1 is bound through `ibv_bind_mw`, type 2 by a work request")
    .key("pd", &S::pd, text(), kPdHelp);
  return table;
}

const Table& cq_keys() {
  using S = CqSpec;
  static const Table table = keys_of_object<S>("cqs", "Completion queues. A QP that names none gets one of its own name.")
    .key("cqe", &S::cqe, integer(0, 1 << 30), "Entries asked for; the ring has the next larger power of two")
    .key("cqe_size", &S::cqe_size, choice(kCqeSizes), "Bytes of an entry: 64 or 128 on mlx5. On mlx4 the profile's `cqe_size` decides")
    .key("extended", &S::extended, flag(), "Poll through `ibv_start_poll` instead of `ibv_poll_cq`")
    .key("timestamps", &S::timestamps, flag(), "Ask for completion timestamps; implies `extended`")
    .key("single_threaded", &S::single_threaded, flag(), "The provider takes no lock; implies `extended`")
    .key("ignore_overrun", &S::ignore_overrun, flag(), "mlx5: overwrite entries that were not polled; implies `extended`")
    .key("channel", &S::channel, flag(), "Give it a completion channel, for `arm` and `cq_event`")
    .key("compression", &S::compression, choice(kCompressions), "mlx5: compress receive CQEs that back up, to mini CQEs of this format. libmlx5 cannot poll those; use `check_ring`")
    .key("moderation", &S::moderation, record(moderation_keys), "Hold back its events");
  return table;
}

const Table& srq_keys() {
  using S = SrqSpec;
  static const Table table = keys_of_object<S>("srqs", "Shared receive queues.")
    .key("type", &S::type, choice(kSrqTypes), "An XRC SRQ is named by the sender, in `post_send`")
    .key("max_wr", &S::max_wr, integer(0, 1 << 30), "Receives that it holds")
    .key("max_sge", &S::max_sge, integer(0, 1 << 16), "SGEs of a receive")
    .key("limit", &S::limit, integer(0, 1 << 30), "Raise `srq_limit_reached` once a message leaves fewer receives than this")
    .key("pd", &S::pd, text(), kPdHelp)
    .key("xrcd", &S::xrcd, text(), "XRC: its domain, by any name; by default the host's own")
    .key("cq", &S::cq, name_of("CQ"), "XRC: where its receives complete; by default a CQ of its own name");
  return table;
}

const Table& group_keys() {
  using S = GroupSpec;
  static const Table table = Keys<S>("groups", "Multicast groups. A UD QP sends to one with `to`.")
    .key("members", &S::members, name_of("QP"), "The UD QPs that are attached during set-up")
    .key("gid", &S::gid, text(), "An IPv6 or IPv4 address; by default ff0e::1, ff0e::2 and so on")
    .key("lid", &S::lid, bits(16), "By default 0xc001, 0xc002 and so on");
  return table;
}

}  // namespace

const Table& moderation_keys() {
  using S = ModerationSpec;
  static const Table table = Keys<S>("moderation", "An armed CQ raises its event after this many completions or this long after the first, whichever is sooner.")
    .key("count", &S::count, integer(0, 0xffff), "Completions")
    .key("period", &S::period, {Type::Kind::duration, 0, 0xffff * kMicrosecond}, "Counted in whole microseconds");
  return table;
}

const Table& scenario_keys() {
  using S = Scenario;
  static const Table table = Keys<S>("scenario", "A file holds one scenario, or several with `---` between them.")
    .key("name", &S::name, text(), "What reports call it; by default the file's name")
    .key("adapter", &S::adapters, text(), "Profiles, by name or by path from this file: one run for each. By default connectx-5")
    .key("family", &S::family, choice(family_names()), "Skip the runs on adapters of the other family")
    .key("needs_line_rate", &S::needs_line_rate, flag(), "Skip the runs that have an RTL block in the slot `port` or `peer`, which may be slower than the link")
    .key("profile", &S::profile, record(profile_keys), "Keys of the adapter's profile to change")
    .key("link", &S::link, choice(names::kLinks), "The link layer of every port")
    .key("fabric", &S::fabric, choice(names::kFabrics), "One switch for all hosts, or a cable between two")
    .key("seed", &S::seed, integer(), "For jitter, ECN's marks, and the faults that hit a share of the packets")
    .key("jitter", &S::jitter, flag(), "Vary, by the seed, the delays and orders that the specification leaves open")
    .key("vars", &S::vars, anything(), "Values by name: `$size` anywhere stands for `vars.size`. Also a place for YAML anchors")
    .key("sweep", &S::sweep, anything(), "Lists of values by the path of their key: one run for each combination")
    .key("host_count", &S::host_count, integer(0, kMaxHosts), "So many hosts, named host0, host1 and so on, come before any others")
    .key("hosts", &S::hosts, named_records(host_keys), "Hosts")
    .key("buffers", &S::buffers, named_records(buffer_keys), "Registered memory")
    .key("windows", &S::windows, named_records(window_keys), "Memory windows")
    .key("cqs", &S::cqs, named_records(cq_keys), "Completion queues")
    .key("srqs", &S::srqs, named_records(srq_keys), "Shared receive queues")
    .key("qps", &S::qps, named_records(qp_keys), "Queue pairs")
    .key("groups", &S::groups, named_records(group_keys), "Multicast groups")
    .key("flows", &S::flows, named_records(steering_keys), "Steering rules for raw Ethernet QPs")
    .key("faults", &S::faults, record(fault_keys), "Faults that start with the first step")
    .required("steps", &S::steps, record(step_keys), "What the hosts do and expect, in order");
  return table;
}
// clang-format on

}  // namespace hcasim::runner
