#include "rtl_bridge/harness/axi_memory.hpp"

#include <fmt/core.h>

#include <utility>

namespace hcasim::rtl {
namespace {

constexpr uint32_t kOkay = 0;
constexpr uint32_t kIncrementing = 1;
constexpr uint64_t kBoundary = 4096;

/// SLVERR or DECERR.
uint32_t error_for(uint64_t address) { return 2 + std::popcount(address / kBoundary) % 2; }

/// A width that AXI4 does not have gives another, which the check of the ports then asks for.
uint32_t lanes_of(const Ports& ports, const std::string& data) {
  const uint32_t width = ports.width_of(data);
  return width == 0 ? 8 : std::bit_ceil(std::clamp(width, 8U, 1024U)) / 8;
}

uint32_t number_width(const Ports& ports, const std::string& name) {
  const uint32_t width = ports.width_of(name);
  return width == 0 ? 64 : std::min(width, 64U);
}

std::optional<Pin> id_input(Ports& ports, const std::string& name, uint32_t width) {
  if (ports.width_of(name) == 0) return std::nullopt;
  return ports.input(name, width != 0 ? width : number_width(ports, name));
}

}  // namespace

AxiAddressChannel::AxiAddressChannel(Ports& ports, const std::string& prefix, uint32_t lanes)
    : Sink(ports, prefix),
      lanes_(lanes),
      id_width_(std::min(ports.width_of(prefix + "id_o"), 64U)),
      address_(carries(prefix + "addr_o", number_width(ports, prefix + "addr_o"))),
      length_(carries(prefix + "len_o", 8)),
      size_(carries_if_there(ports, "size_o", 3)),
      type_(carries_if_there(ports, "burst_o", 2)),
      id_(carries_if_there(ports, "id_o")),
      user_(carries_if_there(ports, "user_o")) {}

std::optional<Pin> AxiAddressChannel::carries_if_there(const Ports& ports,
                                                       const std::string& signal, uint32_t width) {
  const std::string name = prefix() + signal;
  if (ports.width_of(name) == 0) return std::nullopt;
  return carries(name, width != 0 ? width : number_width(ports, name));
}

AxiBurst AxiAddressChannel::burst() const {
  const AxiBurst burst{.address = address_.get(),
                       .beats = static_cast<uint32_t>(length_.get()) + 1,
                       .beat_bytes = size_ ? 1U << size_->get() : lanes_,
                       .id = id_ ? id_->get() : 0,
                       .user = user_ ? user_->get() : 0};
  if (type_ && type_->get() != kIncrementing) {
    throw Refusal(
        fmt::format("{}burst_o is {}; only INCR bursts are served", prefix(), type_->get()));
  }
  if (burst.beat_bytes > lanes_) {
    throw Misbehaviour(fmt::format("{}size_o asks for {} bytes a beat on a bus of {}", prefix(),
                                   burst.beat_bytes, lanes_));
  }
  const uint64_t bytes = burst.next_bytes() + uint64_t{burst.beats - 1} * burst.beat_bytes;
  if (burst.address % kBoundary + bytes > kBoundary) {
    throw Misbehaviour(
        fmt::format("{}addr_o: a burst of {} bytes at {:#x} crosses a 4 KiB boundary", prefix(),
                    bytes, burst.address));
  }
  return burst;
}

AxiReadPort::AxiReadPort(Ports& ports, const std::string& name, AxiTarget& target, uint64_t latency)
    : target_(target),
      latency_(latency),
      lanes_(lanes_of(ports, name + "_rdata_i")),
      address_channel_(ports, name + "_ar", lanes_),
      data_channel_(ports, name + "_r"),
      data_(ports.input(name + "_rdata_i", 8 * lanes_)),
      response_(ports.input(name + "_rresp_i", 2)),
      last_(ports.input(name + "_rlast_i")),
      id_(id_input(ports, name + "_rid_i", address_channel_.id_width())) {
  data_channel_.is_progress = false;
}

void AxiReadPort::take_burst(uint64_t edge) {
  AxiBurst burst = address_channel_.burst();
  burst.due = edge + latency_;
  bursts_.push(burst);
}

void AxiReadPort::load_beat() {
  AxiBurst& burst = bursts_.front();
  const Bytes lanes = data_.lanes();
  std::ranges::fill(lanes, 0);
  const bool read = target_.read(burst.address, burst.user,
                                 lanes.subspan(burst.address % lanes_, burst.next_bytes()));
  response_.set(read ? kOkay : error_for(burst.address));
  if (id_) id_->set(burst.id);
  burst.advance();
  last_.set(burst.beats == 0);
  if (burst.beats == 0) bursts_.pop();
  data_channel_.offer();
}

AxiWritePort::AxiWritePort(Ports& ports, const std::string& name, AxiTarget& target,
                           uint64_t latency)
    : target_(target),
      latency_(latency),
      lanes_(lanes_of(ports, name + "_wdata_o")),
      address_channel_(ports, name + "_aw", lanes_),
      data_channel_(ports, name + "_w"),
      data_(data_channel_.carries(name + "_wdata_o", 8 * lanes_)),
      strobes_(data_channel_.carries(name + "_wstrb_o", lanes_)),
      last_(data_channel_.carries(name + "_wlast_o")),
      response_channel_(ports, name + "_b"),
      response_(ports.input(name + "_bresp_i", 2)),
      id_(id_input(ports, name + "_bid_i", address_channel_.id_width())),
      pressure_(ports.pressure) {
  response_channel_.is_progress = false;
}

void AxiWritePort::drive(uint64_t edge) {
  data_channel_.set_blocked(bursts_.empty());
  address_channel_.set_blocked(awaits_data_ && !data_channel_.valid());
  if (answers_.empty() || response_channel_.pending() || answers_.front().due > edge) return;
  const Answer answer = answers_.take();
  response_.set(answer.response);
  if (id_) id_->set(answer.id);
  response_channel_.offer();
}

void AxiWritePort::sample(uint64_t edge) {
  if (data_channel_.transferred()) take_beat(edge);
  if (!address_channel_.transferred()) return;
  bursts_.push(address_channel_.burst());
  awaits_data_ = pressure_.draw() != 0;
}

void AxiWritePort::check_done() const {
  if (bursts_.empty()) return;
  throw Misbehaviour(fmt::format("the block is idle, and owes {} beats on {}data_o",
                                 bursts_.front().beats, data_channel_.prefix()));
}

void AxiWritePort::take_beat(uint64_t edge) {
  AxiBurst& burst = bursts_.front();
  const ConstBytes strobes = strobes_.lanes();
  const auto is_set = [&](uint32_t lane) { return (strobes[lane / 8] >> lane % 8 & 1) != 0; };
  const uint32_t first = burst.address % lanes_;
  for (uint32_t lane = 0, end = 0; lane < lanes_; lane = end + 1) {
    for (end = lane; end < lanes_ && is_set(end);) ++end;
    if (end == lane) continue;
    if (lane < first || end > first + burst.next_bytes()) {
      throw Misbehaviour(fmt::format("{}strb_o is {}, with lanes outside the beat at {:#x}",
                                     data_channel_.prefix(), hex_number(strobes), burst.address));
    }
    failed_ |= !target_.write(burst.address - first + lane, burst.user,
                              data_.lanes().subspan(lane, end - lane));
  }
  burst.advance();
  if ((last_.bit() != 0) != (burst.beats == 0)) {
    throw Misbehaviour(fmt::format("{}last_o is {} with {} beats of the burst to come",
                                   data_channel_.prefix(), last_.get(), burst.beats));
  }
  if (burst.beats != 0) return;
  answers_.push({burst.id, edge + latency_,
                 std::exchange(failed_, false) ? error_for(burst.address) : kOkay});
  bursts_.pop();
}

}  // namespace hcasim::rtl
