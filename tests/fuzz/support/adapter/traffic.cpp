#include "tests/fuzz/support/adapter/traffic.hpp"

#include <infiniband/mlx4dv.h>

#include "firmware_if/mlx4/bar.hpp"
#include "tests/model/segments.hpp"

namespace hcasim::fuzz {
namespace {

using Action = Connection::Action;

constexpr uint64_t kSource = Connection::kRegionStart;
constexpr uint64_t kTarget = Connection::kRegionStart + 6000;
constexpr uint64_t kEnd = Connection::kRegionStart + Connection::kRegionSize;

/// Writes WQEs with the providers' structures. Opcodes and segments that the families share go by
/// their mlx5 names.
class Samples {
 public:
  explicit Samples(const Connection& connection)
      : connection_(connection), setup_(connection.bench.setup), keys_(connection.keys) {}

  std::vector<Script> all() && {
    if (setup_.service == Service::raw) {
      frames();
      return std::move(scripts_);
    }
    sends();
    if (setup_.service == Service::ud) multicast();
    if (is_connected(setup_.service)) {
      writes();
      if (setup_.mlx5) indirect_keys();
      windows();
    }
    if (is_reliable(setup_.service)) reads_and_atomics();
    return std::move(scripts_);
  }

 private:
  void begin(int receives) {
    scripts_.emplace_back(setup_);
    for (int index = 0; index < receives; ++index) {
      Segments wqe;
      if (setup_.shared_receives || setup_.signed_wqes)
        wqe << mlx5_wqe_srq_next_seg{.next_wqe_index = htobe16(index + 1)};
      wqe << data(kTarget, 50) << data(kTarget + 100, 5000)
          << data_segment(MLX5_INVALID_LKEY, 0, 0);
      add(Action::receive, 0, wqe);
    }
  }
  void add(Action action, uint32_t operand, const Segments& segments = {}) {
    scripts_.back().add(action, operand, segments.bytes);
  }
  void pause() { add(Action::wait, 50); }

  /// A WQE that stays in the adapter.
  void post_local(uint8_t opcode, const Segments& body, uint32_t immediate = 0, uint8_t flags = 0) {
    // The flags of both families' control segments are in the same byte.
    Segments wqe = Segments() << mlx5_wqe_ctrl_seg{.opmod_idx_opcode = htobe32(opcode),
                                                   .fm_ce_se = MLX4_WQE_CTRL_CQ_UPDATE,
                                                   .imm = htobe32(immediate)};
    if (!setup_.mlx5 && setup_.service == Service::xrc) be24(8).set(wqe.bytes, connection_.srq);
    add(Action::send, flags, wqe << body);
  }
  void post(uint8_t opcode, const Segments& body, uint32_t immediate = 0, uint8_t flags = 0) {
    post_local(opcode,
               address(connection_.sender.context.path, connection_.receiver.number) << body,
               immediate, flags);
  }

  /// What a WQE of this service says about its destination.
  Segments address(const Path& path, Qpn qpn) const {
    const Service service = setup_.service;
    if (setup_.mlx5 && service == Service::xrc)
      return Segments() << std::array<uint32_t, 4>{htobe32(raw(connection_.srq))};
    if (service != Service::ud && service != Service::dc) return {};
    std::array<uint8_t, 6> mac{};
    be48(0).set(mac, path.dmac);
    if (setup_.mlx5) {
      const uint64_t key =
          service == Service::dc ? Connection::kDcKey : uint64_t{Connection::kQkey} << 32;
      mlx5_wqe_av av{.key = {.dc_key = htobe64(key)},
                     .dqp_dct = htobe32(raw(qpn) | MLX5_EXTENDED_UD_AV),
                     .rlid = htobe16(path.dlid),
                     .grh_gid_fl = htobe32(path.global << 30 | path.sgid_index << 20)};
      std::ranges::copy(mac, av.rmac);
      std::ranges::copy(path.dgid, av.rgid);
      return Segments() << av;
    }
    mlx4_wqe_datagram_seg datagram{.av = {.port_pd = htobe32(path.vlan.has_value() << 29),
                                          .g_slid = static_cast<uint8_t>(path.global << 7),
                                          .dlid = htobe16(path.dlid),
                                          .gid_index = path.sgid_index},
                                   .dqpn = htobe32(raw(qpn)),
                                   .qkey = htobe32(Connection::kQkey),
                                   .vlan = htobe16(path.vlan.value_or(0))};
    std::ranges::copy(mac, datagram.mac);
    std::ranges::copy(path.dgid, datagram.av.dgid);
    return Segments() << datagram;
  }

  Segments data(uint64_t at, uint32_t length) const {
    return Segments() << data_segment(keys_.region, at, length);
  }
  static Segments inline_data(ConstBytes bytes) {
    Segments segment = Segments() << htobe32(MLX5_INLINE_SEG | bytes.size());
    segment.bytes.insert(segment.bytes.end(), bytes.begin(), bytes.end());
    segment.bytes.resize(align_up(segment.bytes.size(), kSegmentSize));
    return segment;
  }
  static Segments remote(uint32_t key, uint64_t at) {
    return Segments() << mlx5_wqe_raddr_seg{htobe64(at), htobe32(key)};
  }

  void sends() {
    begin(4);
    const auto arm =
        setup_.mlx5 ? uint64_t{raw(connection_.cq)} : uint64_t{raw(connection_.cq)} << 32;
    add(Action::doorbell, mlx4::kCqDoorbell, Segments() << htobe64(arm));
    post(MLX5_OPCODE_SEND, inline_data(Input(20, 1)), 0, Connection::kBlueFlame);
    post(MLX5_OPCODE_SEND_IMM, data(kSource, 100) << data_segment(keys_.constants, kTarget, 100),
         7);
    post(MLX5_OPCODE_SEND, data(kSource, is_connected(setup_.service) ? 700 : 200));
    post(MLX5_OPCODE_NOP, {});
    pause();

    // No receive is posted, and the QPs then go through their states.
    begin(0);
    post(MLX5_OPCODE_SEND, data(kSource, 8));
    for (const Transition transition : {Transition::rts_to_sqd, Transition::sqd_to_rts,
                                        Transition::to_error, Transition::to_reset}) {
      pause();
      add(Action::move, raw(transition));
    }
    add(Action::scribble, 0, Segments() << uint64_t{0});
  }

  void multicast() {
    begin(1);
    Path path = connection_.sender.context.path;
    path.dlid = kFirstMulticastLid;
    path.dmac = Mac{0x333300000001};
    path.global = true;
    path.dgid = Connection::kGroup;
    post_local(MLX5_OPCODE_SEND, address(path, kMulticastQpn) << data(kSource, 30));
    pause();
  }

  void writes() {
    // One step from each of the region's bounds.
    begin(0);
    post(MLX5_OPCODE_RDMA_WRITE, remote(keys_.region, kEnd - 8) << inline_data(Input(8, 1)));
    post(MLX5_OPCODE_RDMA_WRITE, remote(keys_.region, kSource) << data(kEnd - 8, 8));

    begin(1);
    post(MLX5_OPCODE_RDMA_WRITE, remote(keys_.region, kTarget) << data(kSource, 700));
    pause();
    add(Action::lose, 1);
    post(MLX5_OPCODE_RDMA_WRITE_IMM, remote(keys_.region, kTarget) << data(kSource, 5000), 7);
    pause();
  }

  void reads_and_atomics() {
    begin(0);
    const Segments target = remote(keys_.region, kTarget);
    post(MLX5_OPCODE_RDMA_READ, remote(keys_.constants, kTarget) << data(kSource, 20));
    post(MLX5_OPCODE_RDMA_READ, Segments(target) << data(kSource, 300) << data(kSource + 500, 400));
    pause();
    for (const uint8_t opcode : {MLX5_OPCODE_ATOMIC_CS, MLX5_OPCODE_ATOMIC_FA,
                                 MLX5_OPCODE_ATOMIC_MASKED_CS, MLX5_OPCODE_ATOMIC_MASKED_FA}) {
      Segments body = Segments(target) << mlx5_wqe_atomic_seg{1, 2};
      if (opcode == MLX5_OPCODE_ATOMIC_MASKED_CS) body << mlx5_wqe_atomic_seg{0xff, 0};
      post(opcode, body << data(kSource, 8));
      pause();
    }
  }

  void post_umr(uint32_t key, uint8_t flags, uint64_t mask, uint64_t length, Segments list) {
    const mlx5_wqe_umr_ctrl_seg control{
        .flags = static_cast<uint8_t>(flags | MLX5_WQE_UMR_CTRL_FLAG_INLINE),
        .klm_octowords = htobe16(list.bytes.empty() ? 0 : 4),
        .mkey_mask = htobe64(mask | MLX5_WQE_UMR_CTRL_MKEY_MASK_FREE)};
    const mlx5_wqe_mkey_context_seg context{
        .free = static_cast<uint8_t>(list.bytes.empty() ? MLX5_WQE_MKEY_CONTEXT_FREE : 0),
        .access_flags = 0x7c,
        .len = htobe64(length)};
    if (!list.bytes.empty()) list.bytes.resize(64);
    post_local(MLX5_OPCODE_UMR, Segments() << control << context << list, key);
  }

  void indirect_keys() {
    constexpr uint64_t kLengthAndRights = MLX5_WQE_UMR_CTRL_MKEY_MASK_LEN | 0xf << 18;
    const auto [inner, outer] = keys_.type1_and_type2_windows;
    begin(0);
    post_umr(inner, 0, kLengthAndRights, 600,
             Segments() << mlx5_wqe_umr_repeat_block_seg{htobe32(30), htobe32(0x400), htobe32(20),
                                                         0, htobe16(1)}
                        << mlx5_wqe_umr_repeat_ent_seg{htobe16(40), htobe16(30),
                                                       htobe32(keys_.region), htobe64(kTarget)});
    post_umr(outer, 0, kLengthAndRights, 700, data(kSource, 100) << data_segment(inner, 0, 600));
    post(MLX5_OPCODE_RDMA_WRITE, remote(inner, 10) << data_segment(outer, 0, 500));
    pause();
  }

  void bind(uint32_t window, bool type2) {
    if (setup_.mlx5) {
      return post_umr(window, MLX5_WQE_UMR_CTRL_FLAG_TRNSLATION_OFFSET,
                      type2 ? MLX5_WQE_UMR_CTRL_MKEY_MASK_QPN : 0, 1000, data(kTarget, 1000));
    }
    const uint32_t flags = MLX4_WQE_BIND_ZERO_BASED | type2 * MLX4_WQE_BIND_TYPE_2;
    post_local(MLX4_OPCODE_BIND_MW,
               Segments() << mlx4_wqe_bind_seg{htobe32(MLX4_WQE_MW_REMOTE_WRITE), htobe32(flags),
                                               htobe32(window), htobe32(keys_.region),
                                               htobe64(kTarget), htobe64(1000)});
  }

  void windows() {
    const auto [type1, type2] = keys_.type1_and_type2_windows;
    begin(1);
    bind(type1, false);
    post(MLX5_OPCODE_RDMA_WRITE, remote(type1, 10) << data(kSource, 300));
    pause();
    bind(type2, true);
    if (setup_.mlx5) {
      post_umr(type2, 0, MLX5_WQE_UMR_CTRL_MKEY_MASK_QPN, 0, {});
    } else {
      post_local(MLX4_OPCODE_LOCAL_INVAL,
                 Segments() << mlx4_wqe_local_inval_seg{.mem_key = htobe32(type2)});
    }
    post(MLX5_OPCODE_SEND_INVAL, data(kSource, 8), type2);
    pause();
  }

  void frames() {
    constexpr uint8_t kBothChecksums = MLX5_ETH_WQE_L3_CSUM | MLX5_ETH_WQE_L4_CSUM;
    for (const uint16_t ethertype : {kIpv4Ethertype, kIpv6Ethertype}) {
      begin(6);
      for (const uint8_t protocol : {kUdpProtocol, kUdpProtocol, kUdpProtocol, kTcpProtocol}) {
        const Input frame = frame_of(ethertype, protocol);
        if (setup_.mlx5) {
          mlx5_wqe_eth_seg head{.cs_flags = kBothChecksums, .inline_hdr_sz = htobe16(18)};
          std::copy_n(frame.begin(), 2, head.inline_hdr_start);
          std::copy_n(&frame[2], 16, head.inline_hdr);
          post(MLX5_OPCODE_SEND, Segments() << head << inline_data(ConstBytes(frame).subspan(18)));
        } else {
          post(MLX5_OPCODE_SEND, inline_data(frame));
        }
      }
      pause();
    }
  }

  /// With just the fields that make the headers whole.
  Input frame_of(uint16_t ethertype, uint8_t protocol) const {
    const bool ipv4 = ethertype == kIpv4Ethertype;
    const bool tagged = setup_.address_kind % 2 != 0;
    Input frame(ipv4 ? 60 : 80);
    be48(0).set(frame, raw(Bench::kPort.mac) + 1);
    if (tagged) be16(12).set(frame, kVlanEthertype);
    be16(tagged ? 16 : 12).set(frame, ethertype);
    const Bytes ip = Bytes(frame).subspan(tagged ? 18 : 14);
    ip[0] = ipv4 ? 0x45 : 0x60;
    be16(ipv4 ? 2 : 4).set(ip, ipv4 ? 40 : 20);
    ip[ipv4 ? 9 : 6] = protocol;
    return frame;
  }

  const Connection& connection_;
  const Setup& setup_;
  const Connection::Keys& keys_;
  std::vector<Script> scripts_;
};

}  // namespace

std::vector<Script> sample_traffic(const Setup& setup) {
  Bench bench(setup);
  return Samples(Connection(bench)).all();
}

}  // namespace hcasim::fuzz
