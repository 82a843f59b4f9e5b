#include "rtl_bridge/peer/peer_scoreboard.hpp"

#include <fmt/core.h>

#include "model/wire/frame.hpp"
#include "rtl_bridge/slots/mismatch.hpp"

namespace hcasim::rtl {
namespace {

bool is_ack(const Packet& reply) {
  return reply.transport.type == PacketType::acknowledge &&
         reply.transport.ack.kind == AckSyndrome::Kind::ack;
}

bool go_to_one_qp(const Packet& a, const Packet& b) {
  return a.route.destination == b.route.destination &&
         a.transport.destination == b.transport.destination;
}

std::string title_of(const Packet& reply) {
  const Transport& header = reply.transport;
  const bool is_nak = header.type == PacketType::acknowledge && !is_ack(reply);
  return fmt::format("{} for QP {:#x} at PSN {:#x}", is_nak ? "NAK" : traits(header.type).name,
                     raw(header.destination), raw(header.psn));
}

/// The fields that say what became of the request. Empty if they agree.
std::string difference_in_verdict(const Transport& model, const Transport& block) {
  if (model.type != block.type) return both_values("opcode", raw(model.type), raw(block.type));
  if (model.psn != block.psn) return both_values("PSN", raw(model.psn), raw(block.psn));
  if (!traits(model.type).has(PacketTraits::kAckHeader)) return "";
  const auto syndrome = [](AckSyndrome ack) { return raw(ack.kind) << 5 | ack.value; };
  if (syndrome(model.ack) != syndrome(block.ack))
    return both_values("syndrome", syndrome(model.ack), syndrome(block.ack));
  return model.msn == block.msn ? "" : both_values("MSN", model.msn, block.msn);
}

/// Each end of a connection chooses these for itself.
void adopt_route(const Route& block, Route& model) {
  model.traffic_class = block.traffic_class;
  model.hop_limit = block.hop_limit;
  model.flow_label = block.flow_label;
  model.udp_source_port = block.udp_source_port;
  model.ipv4_id = block.ipv4_id;
  if (((model.vlan_tag.value_or(0) ^ block.vlan_tag.value_or(0)) & kVlanIdMask) == 0)
    model.vlan_tag = block.vlan_tag;
}

void adopt_open_fields(const Transport& block, Transport& model) {
  model.migrated = block.migrated;
  model.solicited = block.solicited;
  model.ack_request = block.ack_request;
  if (model.ack.kind == AckSyndrome::Kind::ack) model.ack.value = block.ack.value;
  if (model.type != PacketType::acknowledge) model.msn = block.msn;
}

}  // namespace

void PeerScoreboard::check_write(uint64_t address, ConstBytes bytes) {
  while (!bytes.empty()) {
    const auto owed = std::ranges::find(model.writes, address, &ReferenceResponder::Write::address);
    if (owed == model.writes.end()) {
      if (is_part_of_failed_write(address, bytes)) return;
      throw Misbehaviour(fmt::format(
          "the block writes at {:#x}, and the model {}", address,
          model.writes.empty() ? "nowhere" : fmt::format("at {:#x}", model.writes[0].address)));
    }
    const size_t size = std::min(bytes.size(), owed->bytes.size());
    const ConstBytes wanted = ConstBytes(owed->bytes).first(size);
    if (!std::ranges::equal(wanted, bytes.first(size))) {
      throw Misbehaviour(fmt::format("the write at {:#x} differs in {}", address,
                                     first_difference(wanted, bytes.first(size))));
    }
    bytes = bytes.subspan(size);
    owed->address = address += size;
    owed->bytes.erase(owed->bytes.begin(), owed->bytes.begin() + static_cast<ptrdiff_t>(size));
    if (owed->bytes.empty()) model.writes.erase(owed);
  }
}

bool PeerScoreboard::is_part_of_failed_write(uint64_t address, ConstBytes bytes) const {
  return std::ranges::any_of(model.failed_writes, [&](const ReferenceResponder::Write& failed) {
    const uint64_t offset = address - failed.address;
    return offset < failed.bytes.size() && bytes.size() <= failed.bytes.size() - offset &&
           std::ranges::equal(bytes, ConstBytes(failed.bytes).subspan(offset, bytes.size()));
  });
}

void PeerScoreboard::check_frame(const Packet& packet, ConstBytes frame) {
  if (packet.is_frame() || !traits(packet.transport.type).has(PacketTraits::kResponse)) return;
  if (packet.corrupt) throw Misbehaviour(fmt::format("the {} has a wrong ICRC", title_of(packet)));
  if (!exact_ && drop_covered_acks(packet)) return;
  const auto owed = std::ranges::find_if(
      model.replies, [&](const PacketPtr& reply) { return go_to_one_qp(*reply, packet); });
  if (owed == model.replies.end())
    throw Misbehaviour(fmt::format("the model sends no {}", title_of(packet)));

  Packet& wanted = **owed;
  adopt_route(packet.route, wanted.route);
  std::vector<uint8_t> model_frame;
  std::vector<uint8_t> block_frame(frame.begin(), frame.end());
  if (!exact_) {
    adopt_open_fields(packet.transport, wanted.transport);
    encode_frame(packet, block_frame);
  }
  encode_frame(wanted, model_frame);
  std::string difference = difference_in_verdict(wanted.transport, packet.transport);
  if (difference.empty()) difference = first_difference(model_frame, block_frame);
  if (!difference.empty())
    throw Misbehaviour(fmt::format("the {} differs in {}", title_of(packet), difference));
  model.replies.erase(owed);
}

bool PeerScoreboard::drop_covered_acks(const Packet& reply) {
  const Transport& header = reply.transport;
  const auto key_of = [](const Packet& ack) {
    return Ack{ack.route.destination, ack.transport.destination, raw(ack.transport.psn)};
  };
  std::erase_if(model.replies, [&](const PacketPtr& owed) {
    const bool is_covered =
        is_ack(*owed) && go_to_one_qp(*owed, reply) && owed->transport.psn - header.psn <= 0;
    if (is_covered) covered_acks_.insert(key_of(*owed));
    return is_covered;
  });
  return is_ack(reply) &&
         (covered_acks_.contains(key_of(reply)) ||
          model.has_taken(Mac{reply.route.destination}, header.destination, header.psn));
}

void PeerScoreboard::check_done() {
  covered_acks_.clear();
  model.failed_writes.clear();
  if (!model.writes.empty()) {
    throw Misbehaviour(
        fmt::format("the block is idle, and owes a write at {:#x}", model.writes[0].address));
  }
  if (!model.replies.empty())
    throw Misbehaviour(
        fmt::format("the block is idle, and owes the {}", title_of(*model.replies[0])));
}

}  // namespace hcasim::rtl
