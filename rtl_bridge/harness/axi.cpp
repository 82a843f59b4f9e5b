#include "rtl_bridge/harness/axi.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {
namespace {

/// A part of `tkeep` for a beat of so many bytes.
uint8_t keep_byte(size_t count, size_t byte) {
  return (1U << (std::clamp(count, 8 * byte, 8 * byte + 8) - 8 * byte)) - 1;
}

}  // namespace

uint32_t stream_lanes(const Block& block, std::string_view data) {
  const uint32_t width = block.width_of(data);
  return width != 0 && width % 8 == 0 && width <= Pin::kMaxWidth ? width / 8 : 8;
}

StreamSource::StreamSource(Ports& ports, const std::string& name, uint32_t lanes)
    : channel_(ports, name + "_t"),
      data_(ports.input(name + "_tdata_i", 8 * lanes)),
      keep_(ports.input(name + "_tkeep_i", lanes)),
      last_(ports.input(name + "_tlast_i")),
      lanes_(lanes) {}

void StreamSource::load_beat() {
  const size_t count = std::min<size_t>(lanes_, rest_.size());
  std::ranges::copy(rest_.first(count), data_.lanes().begin());
  const Bytes keep = keep_.lanes();
  for (size_t byte = 0; byte < keep.size(); ++byte) keep[byte] = keep_byte(count, byte);
  rest_ = rest_.subspan(count);
  sending_ = !rest_.empty();
  last_.set(!sending_);
  channel_.offer();
}

StreamSink::StreamSink(Ports& ports, const std::string& name, uint32_t lanes)
    : Sink(ports, name + "_t"),
      data(carries(name + "_tdata_o", 8 * lanes)),
      keep(carries(name + "_tkeep_o", lanes)),
      last(carries(name + "_tlast_o")),
      lanes_(lanes) {}

bool StreamSink::collect(std::vector<uint8_t>& packet, size_t longest) const {
  const ConstBytes kept = keep.lanes();
  size_t count = 0;
  for (const uint8_t byte : kept) count += std::popcount(byte);
  const bool is_last = last.bit() != 0;
  bool is_valid = is_last || count == lanes_;
  for (size_t byte = 0; byte < kept.size(); ++byte)
    is_valid &= kept[byte] == keep_byte(count, byte);
  if (!is_valid) {
    throw Misbehaviour(fmt::format(
        "{}keep_o is {}; only the last beat may be short, with its bytes in the lowest lanes",
        prefix(), hex_number(kept)));
  }
  if (packet.size() + count > longest) {
    throw Misbehaviour(fmt::format("{}last_o has not come after {} bytes", prefix(), longest));
  }
  packet.insert(packet.end(), data.lanes().begin(), data.lanes().first(count).end());
  return is_last;
}

RegisterPort::RegisterPort(Ports& ports, const std::string& name)
    : address_(ports, name + "_aw"),
      data_(ports, name + "_w"),
      response_(ports, name + "_b"),
      awaddr_(ports.input(name + "_awaddr_i", 32)),
      wdata_(ports.input(name + "_wdata_i", 32)),
      wstrb_(ports.input(name + "_wstrb_i", 4)),
      bresp_(response_.carries(name + "_bresp_o", 2)) {}

void RegisterPort::start() {
  started_ = true;
  awaddr_.set(writes_.front().address);
  wdata_.set(writes_.front().value);
  wstrb_.set(~0U);
  address_.offer();
  data_.offer();
}

void RegisterPort::finish() {
  if (!started_ || address_.pending() || data_.pending()) {
    throw Misbehaviour(
        fmt::format("handshake: {}valid_o answers a write that was not taken", response_.prefix()));
  }
  started_ = false;
  const Write write = writes_.take();
  refused_ = bresp_.get() != 0;
  if (refused_ && !write.purpose.empty()) {
    throw Refusal(fmt::format("the block has no room for {}: {}resp_o is {}", write.purpose,
                              response_.prefix(), bresp_.get()));
  }
}

}  // namespace hcasim::rtl
