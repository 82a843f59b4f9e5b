#pragma once

#include "firmware_if/formats/flow.hpp"

namespace hcasim {

/// How frames are spread over receive queues: by a Toeplitz hash of some of their header fields.
struct RssHash {
  static constexpr uint8_t kSourceIp = 1;
  static constexpr uint8_t kDestinationIp = 2;
  static constexpr uint8_t kSourcePort = 4;
  static constexpr uint8_t kDestinationPort = 8;

  std::array<uint8_t, 40> key{};
  uint8_t fields = 0;
  /// Whose addresses and ports those are.
  bool ipv6 = false;
  bool udp = false;
};

}  // namespace hcasim
