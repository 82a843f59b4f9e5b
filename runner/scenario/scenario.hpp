#pragma once

#include <infiniband/verbs.h>

#include <map>

#include "runner/config/verbs_names.hpp"
#include "runner/faults/fault.hpp"
#include "runner/scenario/data.hpp"
#include "runner/scenario/step.hpp"
#include "runner/testbed/testbed.hpp"

// A scenario as plain values. The tables in the *_keys.cpp files say what each means.
namespace hcasim::runner {

inline constexpr uint64_t kMaxBufferSize = 16ULL << 30;
inline constexpr int kRemoteAccess =
    IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
inline constexpr int kFullAccess = kRemoteAccess | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;

/// What a scenario says of every object on a host.
struct ObjectSpec {
  std::string name;
  Place place;
  Ref host;
  /// Left out of set-up, for a `create` step.
  bool later = false;
};

struct RegionSpec {
  uint64_t offset = 0;
  std::optional<uint64_t> length;
};

struct BufferSpec : ObjectSpec {
  std::optional<uint64_t> size;
  std::optional<Data> data;
  int access = kFullAccess;
  std::string pd;
  uint32_t page_offset = 0;
  RegionSpec region;

  /// Nothing if neither `size` nor `data` tells.
  std::optional<uint64_t> bytes() const { return size || !data ? size : data->size(); }
};

struct WindowSpec : ObjectSpec {
  ibv_mw_type type = IBV_MW_TYPE_2;
  std::string pd;
};

struct ModerationSpec {
  uint16_t count = 0;
  Time period = 0;
};

struct CqSpec : ObjectSpec {
  uint32_t cqe = 511;
  std::optional<uint16_t> cqe_size;
  bool extended = false;
  bool timestamps = false;
  bool single_threaded = false;
  bool ignore_overrun = false;
  bool channel = false;
  /// An `mlx5dv_cqe_comp_res_format`.
  std::optional<uint8_t> compression;
  std::optional<ModerationSpec> moderation;

  bool is_extended() const { return extended || timestamps || single_threaded || ignore_overrun; }
};

struct SrqSpec : ObjectSpec {
  ibv_srq_type type = IBV_SRQT_BASIC;
  uint32_t max_wr = 128;
  uint32_t max_sge = 4;
  uint32_t limit = 0;
  std::string pd;
  std::string xrcd;
  Ref cq;
};

/// What is stated of an address handle, or of a connected QP's path.
struct PathSpec {
  std::optional<uint8_t> sl;
  std::optional<uint16_t> vlan;
  std::optional<bool> grh;
  std::optional<RoceVersion> roce;
  std::optional<uint8_t> src_path_bits;
  std::optional<uint8_t> dest_path_bits;
  std::optional<ibv_rate> static_rate;
  std::optional<uint8_t> hop_limit;
  std::optional<uint8_t> traffic_class;
  std::optional<uint32_t> flow_label;
  std::optional<uint16_t> dlid;
  std::optional<uint8_t> sgid_index;
  std::optional<Gid> dgid;
};

/// What is stated of the attributes that ibv_modify_qp sets.
struct QpAttributes {
  std::optional<ibv_mtu> mtu;
  std::optional<uint32_t> psn;
  std::optional<uint32_t> rq_psn;
  std::optional<uint32_t> dest_qp_num;
  std::optional<uint32_t> qkey;
  std::optional<int> access;
  std::optional<uint8_t> timeout;
  std::optional<uint8_t> retry_cnt;
  std::optional<uint8_t> rnr_retry;
  std::optional<uint8_t> min_rnr_timer;
  std::optional<uint8_t> max_rd_atomic;
  std::optional<uint8_t> max_dest_rd_atomic;
  PathSpec path;
};

struct QpSpec : ObjectSpec {
  ibv_qp_type type = IBV_QPT_RC;
  Ref peer;
  Ref cq;
  Ref send_cq;
  Ref recv_cq;
  Ref srq;
  std::string pd;
  std::string xrcd;
  uint64_t context = 0;
  uint32_t max_send_wr = 128;
  uint32_t max_recv_wr = 128;
  uint32_t max_send_sge = 4;
  uint32_t max_recv_sge = 4;
  uint32_t max_inline_data = 64;
  bool sq_sig_all = false;
  std::optional<bool> scatter_to_cqe;
  bool signature = false;
  bool cvlan_stripping = false;
  bool self_loopback = false;
  uint64_t dc_key = 0;
  std::optional<ibv_qp_state> state;
  QpAttributes attributes;

  bool is_dc() const { return type == kQptDci || type == kQptDct; }
};

/// The header fields that a steering rule names, or their masks.
struct FlowFields {
  Place place;
  std::optional<Mac> dst_mac;
  std::optional<Mac> src_mac;
  std::optional<uint16_t> ether_type;
  std::optional<uint16_t> vlan_tag;
  std::optional<Gid> src_ip;
  std::optional<Gid> dst_ip;
  std::optional<uint16_t> src_port;
  std::optional<uint16_t> dst_port;
};

/// A steering rule. Its host is its QP's.
struct RuleSpec : ObjectSpec {
  Ref qp;
  ibv_flow_attr_type type = IBV_FLOW_ATTR_NORMAL;
  uint16_t priority = 0;
  bool dont_trap = false;
  std::optional<ibv_flow_spec_type> l4;
  FlowFields value;
  FlowFields mask;
  std::optional<uint32_t> flow_tag;
  bool drop = false;
};

/// A multicast group.
struct GroupSpec {
  std::string name;
  Place place;
  std::optional<Gid> gid;
  std::optional<uint16_t> lid;
  std::vector<Ref> members;
};

struct Scenario {
  std::string name;
  Place place;
  std::vector<Ref> adapters;
  /// Runs on adapters of another family are skipped.
  const Family* family = nullptr;
  bool needs_line_rate = false;
  /// Keys of the adapter's profile that this scenario changes.
  Node profile;
  LinkType link = LinkType::infiniband;
  Topology fabric = Topology::one_switch;
  uint64_t seed = 1;
  bool jitter = false;
  Applied vars;
  Applied sweep;

  uint32_t host_count = 0;
  std::vector<HostSpec> hosts;
  std::vector<BufferSpec> buffers;
  std::vector<WindowSpec> windows;
  std::vector<CqSpec> cqs;
  std::vector<SrqSpec> srqs;
  std::vector<QpSpec> qps;
  std::vector<GroupSpec> groups;
  std::vector<RuleSpec> flows;
  std::vector<FaultSpec> faults;
  Steps steps;
  /// The first step or expectation that is for a family alone.
  std::map<const Family*, Place> family_parts;

  bool runs_on(const AdapterProfile& adapter) const {
    return family == nullptr || family == adapter.family;
  }
};

/// Adds what goes without saying: the hosts that objects name and their VLANs, each QP's two CQs,
/// and the other direction of `peer`. A scenario needs this once before it runs.
void imply_setup(Scenario& scenario);

const Table& scenario_keys();
const Table& qp_keys();
const Table& qp_attribute_keys();
const Table& path_keys();
const Table& steering_keys();
const Table& moderation_keys();

/// Starts the table of a struct that derives from ObjectSpec.
template <class S>
Keys<S> keys_of_object(std::string_view name, std::string_view help) {
  Keys<S> keys(name, help);
  keys.required("host", &S::host, type::name_of("host"), "Its host, which exists by being named")
      .key("later", &S::later, type::flag(), "Leave it out of set-up, for a `create` step");
  return keys;
}

template <>
struct Codec<Gid> {
  static void read(const Key& key, const Node& node, Reading& reading, Gid& out);
};

}  // namespace hcasim::runner
