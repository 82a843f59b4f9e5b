#include "model/link/traffic_class.hpp"

#include "model/ethernet/frame_headers.hpp"

namespace hcasim {

std::optional<uint8_t> traffic_class_of(const Packet& packet) {
  if (!packet.is_frame())
    return packet.route.over_ip() ? std::optional(packet.route.traffic_class) : std::nullopt;
  const FlowKey key = ethernet::FrameHeaders(packet.payload).key();
  return key.ip_version != 0 ? std::optional(key.traffic_class) : std::nullopt;
}

bool can_be_marked(const Packet& packet) {
  const Route over_ip{.network = Network::ipv4,
                      .traffic_class = traffic_class_of(packet).value_or(0)};
  return over_ip.can_be_marked();
}

void mark_congestion(Packet& packet) {
  if (!packet.is_frame()) return packet.route.set_ecn(Ecn::congested);
  ethernet::FrameHeaders headers(packet.payload);
  headers.set_traffic_class(headers.key().traffic_class | raw(Ecn::congested));
}

}  // namespace hcasim
