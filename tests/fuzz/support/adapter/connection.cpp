#include "tests/fuzz/support/adapter/connection.hpp"

#include "driver_shim/drivers/mlx5_commands.hpp"
#include "firmware_if/mlx4/bar.hpp"
#include "firmware_if/mlx5/bar.hpp"
#include "firmware_if/mlx5/ethernet.hpp"
#include "firmware_if/mlx5/signature.hpp"
#include "firmware_if/mlx5/wqe.hpp"
#include "tests/fuzz/support/require.hpp"

namespace hcasim::fuzz {
namespace {

constexpr uint8_t kLogQueueSize = 4;
constexpr uint8_t kLogReceiveStride = 6;
constexpr uint8_t kCanary = 0xa5;
constexpr Access kRemoteRights = Access::remote_write | Access::remote_read | Access::remote_atomic;

/// Each doorbell record has a cache line of the bench's `records`.
enum class Record : uint8_t { sender, receiver, srq, cq };

BusAddress record_address(const Bench& bench, Record record) {
  return bench.memory.records.dma().bus_address(64 * uint64_t{raw(record)});
}

/// On Ethernet each kind of address has a row of the GID table.
Path path_to_peer(Bench& bench) {
  const Setup& setup = bench.setup;
  const Gid ipv4{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 10, 0, 0, 1};
  const Gid ipv6 = link_local_gid(Bench::kPort.guid);
  const std::array<GidEntry, 4> gids{{{ipv6}, {ipv6, false, 5}, {ipv4, true}, {ipv6, true, 5}}};
  Path path{.dlid = Bench::kPort.lid + 1, .global = setup.address_kind != 0, .dgid = ipv6};
  if (setup.link == LinkType::ethernet) {
    bench.driver->set_gids(std::span(gids).first(setup.mlx5 ? 4 : 2));
    const GidEntry& own = gids[setup.address_kind];
    path = {.global = true,
            .sgid_index = setup.address_kind,
            .vlan = own.vlan,
            .dmac = Mac{raw(Bench::kPort.mac) + 1},
            .dgid = own.gid};
  }
  ++path.dgid.back();
  return path;
}

bool is_within(ConstBytes part, ConstBytes whole) {
  return std::less_equal{}(whole.data(), part.data()) &&
         std::less_equal{}(part.data() + part.size(), whole.data() + whole.size());
}

}  // namespace

Connection::Connection(Bench& owner) : bench(owner) {
  const Setup& setup = bench.setup;
  const Bench::Memory& memory = bench.memory;
  shim::Driver& driver = *bench.driver;
  std::ranges::fill(memory.data.bytes(), kCanary);
  std::ranges::fill(memory.constants.bytes(), kCanary);
  if (setup.watch_dma) bench.events.subscribe(*this, kEventKinds<DmaEvent>);

  const Pdn pd = driver.create_pd();
  const Uar uar = driver.create_uar();
  create_keys(pd);
  const uint8_t scatter = setup.scatter_to_cqe ? 64 : 0;
  cq = driver.create_cq({.log_size = static_cast<uint8_t>(setup.small_cq ? 2 : 6),
                         .cqe_size = static_cast<uint8_t>(setup.scatter_to_cqe ? 128 : 64),
                         .uar = uar,
                         .record = record_address(bench, Record::cq),
                         .timestamps = setup.queue_checks,
                         .compression = setup.compression},
                        memory.cq.dma());
  if (setup.shared_receives) {
    srq_context = {.pd = pd,
                   .log_size = kLogQueueSize,
                   .log_stride = kLogReceiveStride,
                   .record = record_address(bench, Record::srq),
                   .limit = 2,
                   .xrcd = setup.service == Service::xrc ? driver.create_xrcd() : Xrcdn{},
                   .cq = cq};
    srq = driver.create_srq(srq_context, memory.srq.dma());
  }
  create_qps({.service = setup.service,
              .pd = pd,
              .uar = uar,
              .send_cq = cq,
              .receive_cq = cq,
              .log_sq_size = kLogQueueSize,
              .log_sq_stride = static_cast<uint8_t>(setup.mlx5 ? 6 : 8),
              .log_rq_size = kLogQueueSize,
              .log_rq_stride = kLogReceiveStride,
              .requester_scatter = scatter,
              .responder_scatter = scatter,
              .signed_wqes = setup.signed_wqes,
              .strip_vlan = setup.address_kind != 0,
              .dc_key = kDcKey,
              .qkey = kQkey,
              .remote_access = kRemoteRights,
              .log_mtu = static_cast<uint8_t>(setup.large_mtu ? 12 : 8),
              .link = setup.link,
              .path = path_to_peer(bench),
              .log_max_reads_in = 1,
              .min_rnr_timer = 1,
              .log_max_reads_out = 2,
              .ack_timeout = 2,
              .retry_count = 2,
              .rnr_retry = 2});
}

void Connection::create_keys(Pdn pd) {
  shim::Driver& driver = *bench.driver;
  const auto create = [&](const KeyContext& context, const shim::KernelMemory* memory) {
    return make_key(driver.create_key(context, memory != nullptr ? &memory->dma() : nullptr), 0);
  };
  const Bench::Memory& memory = bench.memory;
  const Access all = kRemoteRights | Access::local_write | Access::bind;
  keys = {
      create({.pd = pd, .start = kRegionStart, .length = kRegionSize, .access = all}, &memory.data),
      create({.pd = pd,
              .start = kConstantsStart,
              .length = kPageSize,
              .access = Access::remote_read | Access::bind},
             &memory.constants),
      create({.pd = driver.create_pd(), .length = memory.data.bytes().size(), .access = all},
             &memory.data),
      {create({.pd = pd, .window = true, .free = true}, nullptr),
       create({.pd = pd, .window = true, .type2 = true, .free = true}, nullptr)}};
}

void Connection::create_qps(const QpContext& common) {
  const Setup& setup = bench.setup;
  const Bench::Memory& memory = bench.memory;
  shim::Driver& driver = *bench.driver;
  sender.context = receiver.context = common;
  sender.context.receives = ReceiveSource::none;
  sender.context.record = record_address(bench, Record::sender);
  if (setup.service == Service::xrc) {
    receiver.context.receives = ReceiveSource::none;
    receiver.context.xrcd = srq_context.xrcd;
  } else if (setup.shared_receives) {
    receiver.context.receives = ReceiveSource::shared;
    receiver.context.srq = srq;
  } else {
    receiver.context.record = record_address(bench, Record::receiver);
  }
  for (uint64_t slot = 0; bench.family.send_owner && slot >> kLogQueueSize == 0; ++slot) {
    constexpr std::array<uint8_t, 1> kNotPosted{0x80};
    bench.store(memory.sender.dma().bus_address(slot << common.log_sq_stride), kNotPosted);
  }

  if (setup.service == Service::raw) {
    steer_frames(common);
  } else {
    sender.number = driver.create_qp(sender.context, memory.sender.dma());
    receiver.number = setup.service == Service::dc
                          ? driver.create_dct(receiver.context)
                          : driver.create_qp(receiver.context, memory.receiver.dma());
  }
  sender.context.remote_qpn = receiver.number;
  receiver.context.remote_qpn = sender.number;
  for (const Transition transition :
       {Transition::reset_to_init, Transition::init_to_rtr, Transition::rtr_to_rts}) {
    driver.modify_qp(sender.number, {transition, sender.context});
    if (setup.service != Service::dc)
      driver.modify_qp(receiver.number, {transition, receiver.context});
  }
  if (setup.service == Service::ud) driver.attach(receiver.number, kGroup, false);
}

/// UDP is matched by a rule, and on mlx5 spread by a hash. The receiver gets the rest by default,
/// and the sender shares some.
void Connection::steer_frames(const QpContext& common) {
  const Bench::Memory& memory = bench.memory;
  shim::Driver& driver = *bench.driver;
  const Tdn domain = driver.create_transport_domain();
  sender.context.transport_domain = receiver.context.transport_domain = domain;
  const auto create = [&](Qp& qp, const shim::KernelMemory& rings) {
    const shim::RawQpNumbers numbers =
        driver.create_raw_qp(qp.context, {&rings.dma(), &rings.dma()});
    qp.number = numbers.qp;
    return numbers;
  };
  sender.context.receives = ReceiveSource::own;
  create(sender, memory.sender);
  sender.context.receives = ReceiveSource::none;
  const std::optional<Qpn> queue = create(receiver, memory.receiver).receive_queue;

  const bool hashes_ipv6 = bench.setup.address_kind >= 2;
  Qpn for_udp = receiver.number;
  if (queue) {
    using namespace mlx5;
    Message input = command(Command::create_rqt, 0, kContextCommandSize + sizeof(Qpn));
    std::array<uint8_t, header::kSize> output{};
    rqt::kSize.set(input, 1);
    rqt::entry(0).set(input, *queue);
    driver.pass(input, output);
    QpContext context = common;
    context.transport_domain = domain;
    const RssHash hash{{1, 2, 3}, 0xf, hashes_ipv6, true};
    const auto table = header::kNumber.get<uint32_t>(output);
    for_udp = driver.create_raw_qp(context, {.queue_table = table, .hash = hash}).qp;
  }
  using enum shim::FlowRule::Type;
  const uint8_t version = hashes_ipv6 ? 6 : 4;
  const FlowMatch udp{{.ip_version = version, .ip_protocol = kUdpProtocol},
                      {.ip_version = 0xf, .ip_protocol = 0xff}};
  flows = {driver.create_flow(for_udp, {.match = udp}),
           driver.create_flow(receiver.number, {.type = all_default}),
           driver.create_flow(sender.number,
                              {.type = bench.setup.small_cq ? sniffer : multicast_default})};
}

void Connection::take(const Step& step) {
  const Bench::Memory& memory = bench.memory;
  const uint8_t low = step.operand;
  switch (static_cast<Action>(step.kind % raw(Action::count))) {
    case Action::send: return post_send(step.bytes, low);
    case Action::receive: return post_receive(step.bytes);
    case Action::doorbell: {
      const Uar uar = sender.context.uar;
      const uint64_t page = bench.setup.mlx5             ? mlx5::uar_address(uar)
                            : (step.operand & kPageSize) ? mlx4::blueflame_address(uar)
                                                         : mlx4::uar_address(uar);
      return bench.ring(page + step.operand % kPageSize, step.bytes);
    }
    case Action::scribble: {
      const std::array places{&memory.records, &memory.sender, &memory.receiver, &memory.srq};
      const shim::KernelMemory& place = *places[(step.operand >> 16) % places.size()];
      return bench.store(place.dma().bus_address(step.operand % place.bytes().size()), step.bytes);
    }
    case Action::wait: return bench.wait(low * Time{100} * kNanosecond);
    case Action::lose: return bench.lose(step.operand);
    default:
      return move((step.operand & 0x100) != 0 ? receiver : sender,
                  static_cast<Transition>(low % (raw(Transition::to_reset) + 1)));
  }
}

void Connection::post_send(ConstBytes bytes, uint8_t flags) {
  const QpContext& context = sender.context;
  const bool mlx5 = bench.setup.mlx5;
  const size_t slot_size = size_t{1} << context.log_sq_stride;
  const size_t size = std::clamp<size_t>(align_up(bytes.size(), kSegmentSize), kSegmentSize,
                                         mlx5 ? kMaxWqeSize - kSegmentSize : slot_size);
  Input wqe(bytes.begin(), bytes.end());
  wqe.resize(size);
  if ((flags & kAsItIs) == 0) {
    kWqeSegments.set(wqe, size / kSegmentSize);
    // Where an mlx5 WQE has these, an mlx4 one has them for BlueFlame.
    mlx5::control::kIndex.set(wqe, sender.posted);
    mlx5::control::kQpn.set(wqe, sender.number);
    if (context.signed_wqes) wqe[8] ^= ~mlx5::xor_of(wqe);
  }
  if (const auto& owner = bench.family.send_owner) owner->set(wqe, sender.posted >> kLogQueueSize);

  wqe.resize(align_up(size, kWriteCombiningSize));
  for (size_t done = 0; done < wqe.size(); done += slot_size) {
    const uint64_t offset = sender.posted++ * slot_size % context.sq_bytes();
    bench.store(bench.memory.sender.dma().bus_address(offset),
                ConstBytes(wqe).subspan(done, std::min(slot_size, wqe.size() - done)));
  }
  if (mlx5) count_in_record(context.record, record::kSends, sender.posted);

  if ((flags & kNoDoorbell) != 0) return;
  const bool blueflame = (flags & kBlueFlame) != 0;
  if (mlx5) {
    bench.ring(mlx5::uar_address(context.uar) + mlx5::kBlueFlameRegisters,
               ConstBytes(wqe).first(blueflame ? wqe.size() : 8));
  } else if (blueflame) {
    bench.ring(mlx4::blueflame_address(context.uar), wqe);
  } else {
    bench.ring(mlx4::uar_address(context.uar) + mlx4::kSendDoorbell, ConstBytes(wqe).subspan(4, 4));
  }
}

void Connection::post_receive(ConstBytes bytes) {
  const QpContext& context = receiver.context;
  const bool shared = bench.setup.shared_receives;
  const uint64_t offset = uint64_t{receiver.posted % (1U << kLogQueueSize)} << kLogReceiveStride;
  bench.store(shared ? bench.memory.srq.dma().bus_address(offset)
                     : bench.memory.receiver.dma().bus_address(
                           bench.family.ring_offsets(context).receive + offset),
              bytes.first(std::min(bytes.size(), size_t{1} << kLogReceiveStride)));
  count_in_record(shared ? srq_context.record : context.record, record::kReceives,
                  ++receiver.posted);
}

void Connection::count_in_record(BusAddress record, Field counter, uint16_t count) {
  std::array<uint8_t, record::kSize> bytes{};
  counter.set(bytes, count);
  bench.store(record, bytes);
}

void Connection::move(Qp& qp, Transition transition) {
  try {
    bench.driver->modify_qp(qp.number, {transition, qp.context, 0, true});
    if (transition == Transition::to_reset) qp.posted = 0;
  } catch (const std::system_error& refusal) {
    require(refusal.code().value() == EINVAL, "a transition is made or refused as invalid");
  }
}

void Connection::finish() {
  bench.finish();
  const Bytes data = bench.memory.data.bytes();
  static const Input kUntouched(kPageSize, kCanary);
  for (const ConstBytes part :
       {data.first(kMargin), data.last(kMargin), bench.memory.constants.bytes()})
    require(std::memcmp(part.data(), kUntouched.data(), part.size()) == 0,
            "the adapter writes only where a key lets it");
}

void Connection::on_event(const Event& event) {
  const auto& dma = std::get<DmaEvent>(event.data);
  if (dma.purpose != DmaPurpose::payload) return;
  const ConstBytes mapped = bench.bytes_at(dma.address);
  require(mapped.size() >= dma.length, "data lies in mapped memory");
  const ConstBytes touched = mapped.first(dma.length);
  require(is_within(touched, bench.memory.data.bytes().subspan(kMargin, kRegionSize)) ||
              (!dma.is_write && is_within(touched, bench.memory.constants.bytes())),
          "the adapter touches only the data that a key covers");
}

}  // namespace hcasim::fuzz
