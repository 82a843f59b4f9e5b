#include "rtl_bridge/peer/peer_slot.hpp"

#include <fmt/core.h>

#include "model/ethernet/outgoing_frame.hpp"
#include "model/wire/frame.hpp"
#include "rtl_bridge/peer/peer_scoreboard.hpp"

namespace hcasim::rtl {

PeerSlot::PeerSlot(const Placement& placement, Scheduler& scheduler, const AdapterProfile& profile,
                   Surroundings around)
    : Harness(placement, scheduler, profile.core_clock_mhz),
      around_(std::move(around)),
      ports_(placement.design, placement.stimulus, *this),
      player_(ports_, placement.design, std::bind_front(&PeerSlot::give, this)),
      room_(profile.pipeline.receive_buffer_bytes),
      rate_(profile.link.packet_rate(LinkType::ethernet)),
      cable_latency_(profile.link.cable_latency(LinkType::ethernet)) {
  if (lockstep()) {
    scoreboard_ = std::make_unique<PeerScoreboard>(profile, around_.station.mac, around_.memory,
                                                   placement.design.mapping.exact_replies);
  }
  power_on(ports_);
  tell(Occasion::start, {});
}

PeerSlot::~PeerSlot() = default;

void PeerSlot::start_again() {
  if (halted()) return;
  if (scoreboard_) scoreboard_->model.forget_all();
  restart();
  tell(Occasion::start, {});
}

void PeerSlot::tell(Occasion occasion, Facts facts) {
  if (halted()) return;
  facts.station = around_.station;
  player_.play(occasion, facts, [this, occasion, facts] {
    if (scoreboard_) scoreboard_->model.tell(occasion, facts);
  });
  wake();
}

bool PeerSlot::ask_for_room() {
  has_refused_ = halted() || (room_ <= 0 && !waiting_.empty());
  return !has_refused_;
}

bool PeerSlot::offer(PacketPtr& packet, Arrival arrival) {
  if (!ask_for_room()) return false;
  room_ -= packet->wire_bytes();
  waiting_.push({std::move(packet), arrival.tail});
  wake();
  return true;
}

void PeerSlot::give(std::vector<uint8_t> frame) {
  around_.reporter.emit(BlockFrameEvent{true, ethernet::packet_of_frame(frame).get(), frame});
  given_.push(std::move(frame));
}

bool PeerSlot::drive() {
  if (player_.busy()) [[unlikely]] {
    player_.drive(ports_.rx.busy() || !given_.empty());
    if (player_.waits()) note_progress();
    if (ports_.cfg) ports_.cfg->drive();
  }
  if (!ports_.rx.busy()) start_next_frame();
  ports_.rx.drive();
  if (ports_.reads) ports_.reads->drive(edge());
  if (ports_.writes) ports_.writes->drive(edge());
  return ports_.rx.busy() || !waiting_.empty() || !given_.empty() || player_.busy() ||
         (ports_.reads && ports_.reads->busy()) || (ports_.writes && ports_.writes->busy());
}

void PeerSlot::start_next_frame() {
  if (!given_.empty()) {
    going_in_ = given_.take();
    return ports_.rx.send(going_in_);
  }
  if (waiting_.empty() || player_.holds_frames()) return;
  // A frame that is still on the wire is no stall.
  if (waiting_.front().due > now()) return note_progress();
  const PacketPtr packet = waiting_.take().packet;
  room_ += packet->wire_bytes();
  around_.reporter.emit(PacketEvent{false, packet.get(), rate_.time_for(packet->wire_bytes())});
  if (scoreboard_) scoreboard_->model.receive(*packet);
  note_work();
  encode_frame(*packet, going_in_);
  ports_.rx.send(going_in_);
  if (std::exchange(has_refused_, false)) around_.cable.resume();
}

void PeerSlot::sample() {
  if (ports_.cfg) ports_.cfg->sample();
  if (ports_.reads) ports_.reads->sample(edge());
  if (ports_.writes) ports_.writes->sample(edge());
  // Neither sending frames nor waiting for the cable is a stall.
  if (held_ || ports_.tx.transferred()) note_progress();
  if (!ports_.tx.transferred() || !ports_.tx.collect(coming_out_, kMaxFrame)) return;
  take_frame();
  coming_out_.clear();
}

void PeerSlot::take_frame() {
  PacketPtr packet = decode_frame(LinkType::ethernet, coming_out_);
  if (!packet) packet = ethernet::packet_of_frame(coming_out_);
  if (!packet) {
    throw Misbehaviour(fmt::format("a frame on tx_tdata_o has {} bytes, and its header needs {}",
                                   coming_out_.size(), ethernet::kHeaderSize));
  }
  packet->corrupt |= ports_.damaged && ports_.damaged->bit() != 0;
  if (!packet->is_frame()) packet->sender = around_.sender_of(*packet);
  report_sent(*packet);
  if (scoreboard_) scoreboard_->check_frame(*packet, coming_out_);
  if (packet->is_frame() && !packet->corrupt) {
    if (player_.take(coming_out_)) return;
    if (auto reply = answer_arp(coming_out_, around_.neighbours); !reply.empty())
      return give(std::move(reply));
  }
  held_ = std::move(packet);
  resume();
}

/// A capture must have the block's own bytes, even where the model's packet cannot hold them.
void PeerSlot::report_sent(const Packet& packet) const {
  const Reporter& reporter = around_.reporter;
  if (!reporter.wants<PacketEvent>() && !reporter.wants<BlockFrameEvent>()) return;
  std::vector<uint8_t> as_packet;
  encode_frame(packet, as_packet);
  if (as_packet != coming_out_) return reporter.emit(BlockFrameEvent{false, &packet, coming_out_});
  reporter.emit(PacketEvent{true, &packet, rate_.time_for(packet.wire_bytes())});
}

void PeerSlot::resume() {
  if (!held_) return;
  const Time duration = rate_.time_for(held_->wire_bytes());
  const Time head = std::max(now(), wire_.free_at()) + cable_latency_;
  const bool taken = around_.cable.offer(held_, {head, head + duration});
  ports_.tx.set_blocked(!taken);
  if (!taken) return;
  held_.reset();
  wire_.book(now(), duration);
}

void PeerSlot::check_done() {
  if (ports_.writes) ports_.writes->check_done();
  if (scoreboard_) scoreboard_->check_done();
}

bool PeerSlot::read(uint64_t address, uint64_t user, Bytes bytes) {
  return around_.memory.read(address, user, bytes);
}

bool PeerSlot::write(uint64_t address, uint64_t user, ConstBytes bytes) {
  if (!around_.memory.write(address, user, bytes)) return false;
  if (scoreboard_) scoreboard_->check_write(address, bytes);
  return true;
}

}  // namespace hcasim::rtl
