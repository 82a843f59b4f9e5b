#include "model/ethernet/rss.hpp"

namespace hcasim::ethernet {
namespace {

/// Each set bit of the input adds in the 32 bits of the key that start at its place.
class Toeplitz {
 public:
  explicit Toeplitz(ConstBytes key) : window_(be32(0).get(key)), rest_(key.subspan(4)) {}

  /// The key is 4 bytes longer than all that is added.
  void add(ConstBytes input) {
    for (const uint8_t byte : input) {
      window_ = window_ << 8 | rest_.front();
      rest_ = rest_.subspan(1);
      for (uint32_t bit = 0; bit < 8; ++bit) {
        if ((byte >> bit & 1) != 0) sum_ ^= window_ >> (bit + 1);
      }
    }
  }
  void add(uint16_t port) {
    add(std::array{static_cast<uint8_t>(port >> 8), static_cast<uint8_t>(port)});
  }
  uint32_t sum() const { return sum_; }

 private:
  uint64_t window_;
  ConstBytes rest_;
  uint32_t sum_ = 0;
};

}  // namespace

void hash_frame(const RssHash& hash, const FlowKey& headers, FrameStatus& status) {
  if (status.l3 != (hash.ipv6 ? FrameStatus::L3::ipv6 : FrameStatus::L3::ipv4)) return;
  const auto selects = [&](uint8_t field) { return (hash.fields & field) != 0; };
  Toeplitz toeplitz(hash.key);

  const size_t address_size = hash.ipv6 ? sizeof(Gid) : 4;
  if (selects(RssHash::kSourceIp)) toeplitz.add(ConstBytes(headers.source_ip).last(address_size));
  if (selects(RssHash::kDestinationIp))
    toeplitz.add(ConstBytes(headers.destination_ip).last(address_size));
  if (selects(RssHash::kSourceIp | RssHash::kDestinationIp)) status.hashed_ip = hash.ipv6 ? 2 : 1;

  if (status.l4 != FrameStatus::L4::none && (status.l4 == FrameStatus::L4::udp) == hash.udp) {
    const Ports& ports = hash.udp ? headers.udp : headers.tcp;
    if (selects(RssHash::kSourcePort)) toeplitz.add(ports.source);
    if (selects(RssHash::kDestinationPort)) toeplitz.add(ports.destination);
    if (selects(RssHash::kSourcePort | RssHash::kDestinationPort))
      status.hashed_ports = hash.udp ? 2 : 1;
  }
  status.hash = toeplitz.sum();
}

}  // namespace hcasim::ethernet
