#include "runner/trace/text/event_text.hpp"

#include <arpa/inet.h>

#include "model/wire/checksums.hpp"
#include "model/wire/packet.hpp"
#include "runner/trace/text/kinds.hpp"

namespace hcasim::runner {
namespace {

constexpr uint16_t kVlanDropEligible = 0x1000;
/// The last code that has a name.
constexpr uint8_t kLastNak = 3;

/// Times are aligned on the right, for the first 100 ms.
std::string_view padding_of(Time time) {
  std::string_view spaces = "       ";
  for (Time limit = 10 * kNanosecond; !spaces.empty() && time >= limit; limit *= 10) {
    spaces.remove_prefix(1);
  }
  return spaces;
}

template <class Enum>
std::string_view name_among(Enum value, std::initializer_list<std::string_view> names) {
  return raw(value) < names.size() ? names.begin()[raw(value)] : "unknown";
}

void add_address(LineBuilder& out, std::string_view key, const Gid& gid, Network network) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool v4 = network == Network::ipv4;
  out.text(key,
           inet_ntop(v4 ? AF_INET : AF_INET6, &gid[v4 ? kIpv4InGid : 0], text.data(), text.size()));
}

/// With the far end's addresses.
void add_route(LineBuilder& out, const Route& route, bool outbound) {
  out.hex(outbound ? "to" : "from", outbound ? route.destination : route.source);
  if (route.link == LinkType::infiniband) out.number("sl", route.sl);
  if (route.vlan_tag) {
    out.number("vlan", *route.vlan_tag & kVlanIdMask)
        .number("priority", *route.vlan_tag >> kVlanPriorityShift);
  }
  if (route.network == Network::none) return;
  add_address(out, name_among(route.network, {"", "gid", "ipv4", "ipv6"}),
              outbound ? route.dgid : route.sgid, route.network);
  if (route.traffic_class != 0) out.hex("traffic_class", route.traffic_class);
  if (route.flow_label != 0) out.hex("flow_label", route.flow_label);
}

void add_acknowledgement(LineBuilder& out, const Transport& header) {
  switch (header.ack.kind) {
    case AckSyndrome::Kind::ack: break;
    case AckSyndrome::Kind::rnr_nak:
      out.symbol("nak", "rnr").number("timer", header.ack.value);
      break;
    case AckSyndrome::Kind::nak:
      out.symbol("nak", name_among(Nak{header.ack.value},
                                   {"sequence", "invalid_request", "access", "operation"}));
  }
  out.number("msn", header.msn);
}

void add_masks(LineBuilder& out, const AtomicMasks& masks, uint64_t compare) {
  out.number("size", masks.size).hex("mask", masks.swap_or_add);
  if (masks.compare != 0) out.hex("compare", compare).hex("compare_mask", masks.compare);
}

void add_extensions(LineBuilder& out, const Transport& header) {
  using enum PacketTraits::Flag;
  const PacketTraits& type = traits(header.type);
  if (header.service == Service::ud) out.hex("sqp", raw(header.source)).hex("qkey", header.qkey);
  if (header.service == Service::xrc && !type.has(kResponse)) out.hex("srq", raw(header.srq));
  if (header.service == Service::dc && !type.has(kResponse)) {
    out.hex("sqp", raw(header.source)).hex("dc_key", header.dc.key);
    out.number("connection", header.dc.connection);
  }
  if (type.has(kRdmaHeader | kAtomicHeader)) {
    out.hex("raddr", header.remote_address).hex("rkey", header.remote_key);
  }
  if (type.has(kRdmaHeader)) out.number("dma_len", header.dma_length);
  if (type.has(kAtomicHeader)) out.hex("operand", header.swap_or_add);
  if (header.type == PacketType::compare_swap) out.hex("compare", header.compare);
  if (type.has(kMaskHeader)) add_masks(out, header.masks, header.compare);
  if (type.has(kAckHeader)) add_acknowledgement(out, header);
  if (type.has(kAtomicAckHeader)) out.hex("found", header.swap_or_add);
  if (type.has(kImmediate | kInvalidate)) out.hex("imm", header.immediate);
}

/// What format 1 leaves out of the headers. Fields that have their usual value are not shown.
void add_remaining_fields(LineBuilder& out, const Packet& packet, bool outbound) {
  using enum PacketTraits::Flag;
  const Route& route = packet.route;
  out.hex("own", outbound ? route.source : route.destination);
  if (packet.is_frame()) return;
  out.flag("dei", (route.vlan_tag.value_or(0) & kVlanDropEligible) != 0);
  if (route.network != Network::none) {
    add_address(out, route.network == Network::grh ? "own_gid" : "own_ip",
                outbound ? route.sgid : route.dgid, route.network);
    out.number("hop_limit", route.hop_limit);
    if (route.network != Network::grh) out.number("udp_port", route.udp_source_port);
    if (route.ipv4_id != 0) out.number("ip_id", route.ipv4_id);
  }

  const Transport& header = packet.transport;
  const PacketTraits& type = traits(header.type);
  if (header.pkey != kDefaultPkey) out.hex("pkey", header.pkey);
  if (!header.migrated) out.number("mig_req", 0);
  if (header.service == Service::dc && !type.has(kResponse))
    out.number("oldest", raw(header.dc.oldest));
  const bool compares = header.type == PacketType::compare_swap ||
                        (type.has(kMaskHeader) && header.masks.compare != 0);
  if (type.has(kAtomicHeader) && !compares && header.compare != 0)
    out.hex("compare", header.compare);
  if (!type.has(kAckHeader)) return;
  const auto& [kind, value] = header.ack;
  if (kind == AckSyndrome::Kind::ack && value != AckSyndrome::kNoCredits)
    out.number("credits", value);
  if (kind == AckSyndrome::Kind::nak && value > kLastNak) out.number("nak_code", value);
}

/// Inline pieces are not told apart: how a provider splits them is its own affair.
void add_data(LineBuilder& out, const SgeList& data) {
  out.number("len", data.length).flag("inline", data.has_inline);
  TextBuffer* list = nullptr;
  for (const Sge& sge : data.entries) {
    if (sge.is_inline) continue;
    list = list == nullptr ? &out.start("sges") : &(*list << ',');
    *list << "0x" << Hex{sge.address} << '+' << sge.length << "/0x" << Hex{sge.key};
  }
}

void add_operands(LineBuilder& out, const SendWqe& wqe) {
  const Operation op = wqe.operation;
  if (is_write(op) || returns_data(op)) {
    out.hex("raddr", wqe.remote_address).hex("rkey", wqe.remote_key);
  }
  if (is_atomic(op)) out.hex("operand", wqe.swap_or_add);
  if (op == Operation::compare_swap) out.hex("compare", wqe.compare);
  if (is_masked(op)) add_masks(out, wqe.masks, wqe.compare);
  if (op == Operation::configure_key) out.hex("key", wqe.key_change.key);
  if (op == Operation::send_immediate || op == Operation::write_immediate ||
      op == Operation::send_invalidate) {
    out.hex("imm", wqe.immediate);
  }
  if (op == Operation::bind || op == Operation::invalidate) out.hex("key", wqe.key_update.key);
  if (op == Operation::bind) {
    out.hex("start", wqe.key_update.start).number("len", wqe.key_update.length);
  }
}

}  // namespace

/// The fields of each kind of line.
struct EventText::Fields {
  const EventText& self;
  const Names& names;
  LineBuilder& out;
  NodeId node;

  void operator()(const PostEvent& post) const {
    if (post.shared) {
      out.text("srq", names.srq(node, Srqn{post.queue}));
    } else {
      out.text("qp", names.qp(node, Qpn{post.queue}));
    }
    out.text("op", post.is_send ? post.opcode : "recv")
        .number("wr_id", post.wr_id)
        .number("len", post.length);
  }

  void operator()(const DoorbellEvent& event) const {
    const Doorbell& bell = event.doorbell;
    if (bell.kind == Doorbell::Kind::cq_arm) {
      out.text("cq", names.cq(node, Cqn{bell.number}))
          .symbol("arm", bell.solicited_only ? "solicited" : "next")
          .number("consumer", bell.index)
          .number("sequence", bell.sequence);
    } else if (bell.kind == Doorbell::Kind::eq_update) {
      out.hex("eq", bell.number).number("consumer", bell.index).flag("arm", bell.arm);
    } else {
      out.text("qp", names.qp(node, Qpn{bell.number}))
          .flag("blueflame", bell.kind == Doorbell::Kind::blueflame);
    }
  }

  void operator()(const WqeEvent& event) const {
    const SendWqe& wqe = *event.wqe;
    out.text("qp", names.qp(node, event.qpn))
        .text("op", name(wqe.operation))
        .number("index", event.index);
    if (!is_local(wqe.operation)) add_data(out, wqe.data);
    add_operands(out, wqe);
    out.flag("signaled", wqe.signaled).flag("solicited", wqe.solicited).flag("fence", wqe.fence);
    out.flag("blueflame", event.blueflame).start("ready") << in_nanoseconds(event.ready);
  }

  void operator()(const DmaEvent& dma) const {
    out.symbol("op", dma.is_write ? "write" : "read")
        .symbol("of",
                name_among(dma.purpose, {"wqe", "record", "payload", "cqe", "eqe", "command"}))
        .hex("addr", dma.address)
        .number("len", dma.length);
  }

  void operator()(const PacketEvent& event) const { add_packet(*event.packet, event.outbound); }

  void operator()(const BlockFrameEvent& event) const {
    add_packet(*event.packet, true);
    out.symbol("towards", event.to_adapter ? "adapter" : "wire")
        .hex("frame_crc", crc32(0, event.frame));
  }

  void operator()(const PayloadEvent& event) const {
    out.text("qp", names.qp(node, event.qpn))
        .symbol("by", name_among(event.taker, {"responder", "requester", "atomics"}))
        .hex("addr", event.address)
        .hex("key", event.key)
        .number("len", event.data.size())
        .hex("crc", crc32(0, event.data))
        .flag("in_cqe", event.in_cqe);
    if (const auto& initiator = event.initiator)
      out.start("initiator") << "0x" << Hex{initiator->first} << "/0x"
                             << Hex{raw(initiator->second)};
  }

  void operator()(const auto& /*has_no_line*/) const {}

  void add_packet(const Packet& packet, bool outbound) const {
    const Transport& header = packet.transport;
    out.text("op", packet.is_frame() ? "frame" : traits(header.type).name)
        .symbol("service", name_among(header.service, {"rc", "uc", "ud", "xrc", "raw", "dc"}));
    if (!packet.is_frame()) out.hex("dqp", raw(header.destination)).number("psn", raw(header.psn));
    add_extensions(out, header);
    out.flag("ack_req", header.ack_request).flag("se", header.solicited);
    if (!packet.payload.empty()) {
      out.number("len", packet.payload.size()).hex("crc", crc32(0, packet.payload));
    }
    add_route(out, packet.route, outbound);
    if (self.format_ > 1) add_remaining_fields(out, packet, outbound);
    out.flag("corrupt", packet.corrupt);
  }

  void operator()(const CqeEvent& event) const {
    out.text("cq", names.cq(node, event.cqn))
        .number("index", event.index)
        .text("qp", names.qp(node, self.cqes_.qpn(event)))
        .symbol("queue", self.cqes_.has(event, CqeTraits::requester) ? "send" : "recv");
    const CqeTraits present = self.cqes_.traits(event);
    for (size_t i = 0; i < self.layout_.fields.size(); ++i) {
      const CqeField& field = *self.layout_.fields[i];
      if (!field.valid_in(present)) continue;
      const uint64_t value = field.get(self.layout_.within(event.entry));
      self.decimal_[i] ? out.number(field.name, value) : out.hex(field.name, value);
    }
    out.bytes("bytes", event.entry);
  }

  void operator()(const EqeEvent& event) const {
    const Eqe& eqe = event.eqe;
    out.text("type", name(eqe.type));
    switch (eqe.type) {
      case EventType::completion:
      case EventType::cq_error: out.text("cq", names.cq(node, Cqn{eqe.number})); break;
      case EventType::srq_limit: out.text("srq", names.srq(node, Srqn{eqe.number})); break;
      case EventType::port_change: out.number("port", eqe.number); break;
      case EventType::command: out.number("entries", eqe.number); break;
      case EventType::device_fatal: break;
      default: out.text("qp", names.qp(node, Qpn{eqe.number}));
    }
    if (eqe.detail != 0) out.number("detail", eqe.detail);
    out.hex("eq", raw(event.eqn)).number("owner", eqe.owner);
  }

  void operator()(const PollEvent& poll) const {
    out.text("cq", names.cq(node, poll.cqn))
        .text("qp", names.qp(node, poll.qpn))
        .number("wr_id", poll.wr_id)
        .text("status", poll.status);
    if (!poll.opcode.empty()) out.text("op", poll.opcode);
    // For other operations the providers leave byte_len as they found it.
    if (poll.opcode.starts_with("recv") || poll.opcode == "rdma_read") {
      out.number("len", poll.byte_len);
    }
  }

  void operator()(const QpStateEvent& change) const {
    out.text("qp", names.qp(node, change.qpn))
        .hex("qpn", raw(change.qpn))
        .text("from", name(change.from))
        .text("to", name(change.to));
  }

  void operator()(const CommandEvent& command) const {
    out.text("op", command.name).hex("opcode", command.opcode).hex("status", raw(command.status));
  }

  void operator()(const ReasonEvent& event) const {
    out.text("qp", names.qp(node, event.qpn))
        .symbol("effect", name_among(event.effect,
                                     {"send_error", "recv_error", "refusal", "drop", "warning"}))
        .text("cause", info(event.reason.cause).name)
        .text("text", names.sentence(node, event));
  }
};

EventText::EventText(const Subject& subject, unsigned format)
    : format_(format), names_(subject.names), layout_(subject.family.cqe), cqes_(layout_) {
  for (const std::string& host : names_.hosts()) host_width_ = std::max(host_width_, host.size());
  for (const CqeField* field : layout_.fields) {
    const std::string_view key = field->name;
    decimal_.push_back(field->width <= 4 || key == "byte_cnt" || key == "timestamp" ||
                       key == "wqe_index" || key == "wqe_counter");
  }
}

std::string_view EventText::line(const Event& event) {
  text_.clear();
  text_ << padding_of(event.time) << in_nanoseconds(event.time);
  LineBuilder out(text_);
  const size_t host_end = text_.size() + 1 + host_width_;
  out.word(names_.host(event.node));
  while (text_.size() < host_end) text_ << ' ';
  text_ << ' ' << name(kind_of(event));
  std::visit(Fields{*this, names_, out, event.node}, event.data);
  return text_.view();
}

}  // namespace hcasim::runner
