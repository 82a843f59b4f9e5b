#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hcasim {

/// One end of a cable.
struct FabricPort {
  enum class Tier : uint8_t { host, leaf, spine, aggregation, core };

  Tier tier = Tier::host;
  /// Of the host, or of the switch in its tier, from 0.
  uint16_t index = 0;
  /// From 1, as a subnet manager counts.
  uint16_t number = 1;

  auto operator<=>(const FabricPort&) const = default;

  /// For an operand of a reason. Never 0.
  constexpr uint32_t code() const {
    return static_cast<uint32_t>(tier) << 2 * kBits | uint32_t{index} << kBits | number;
  }
  static constexpr FabricPort of_code(uint32_t code) {
    return {static_cast<Tier>(code >> 2 * kBits), static_cast<uint16_t>(code >> kBits & kMask),
            static_cast<uint16_t>(code & kMask)};
  }

  /// Such as "leaf0" or "host2".
  std::string owner() const {
    constexpr std::array<std::string_view, 5> kTiers{"host", "leaf", "spine", "aggregation",
                                                     "core"};
    return std::string(kTiers[static_cast<size_t>(tier) % kTiers.size()]) + std::to_string(index);
  }

 private:
  static constexpr uint32_t kBits = 14;
  static constexpr uint32_t kMask = (1U << kBits) - 1;
};

/// Such as "leaf0:3" or "host2".
inline std::string name(FabricPort port, std::span<const std::string> hosts = {}) {
  if (port.tier == FabricPort::Tier::host)
    return port.index < hosts.size() ? hosts[port.index] : port.owner();
  return port.owner() + ':' + std::to_string(port.number);
}

}  // namespace hcasim
