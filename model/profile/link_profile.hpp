#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "firmware_if/address.hpp"
#include "model/sim/time.hpp"

namespace hcasim {

constexpr Time from_ns(double nanoseconds) { return static_cast<Time>(nanoseconds * kNanosecond); }

/// What Linux allows for a RoCE packet's headers and ICRC within the MTU of an interface.
inline constexpr uint32_t kRoceHeaderRoom = 96;

/// The largest path MTU that an Ethernet interface has room for, or 0.
constexpr uint32_t roce_mtu(uint32_t ethernet_mtu) {
  if (ethernet_mtu < kRoceHeaderRoom + 256) return 0;
  return std::bit_floor(std::min(ethernet_mtu - kRoceHeaderRoom, 4096U));
}

struct Cable {
  double gbps;
  /// What is left of that for packets.
  Rate rate;
  Time latency;
};

// The tables in runner/config/link_keys.cpp say what each member means.

struct CableProfile {
  uint32_t host = 0;
  std::optional<double> gbps;
  std::optional<double> latency_ns;
};

/// Which field of a frame gives its priority.
enum class Trust : uint8_t { both, pcp, dscp };

struct LinkProfile {
  double infiniband_gbps = 0;
  double ethernet_gbps = 0;
  double infiniband_overhead = 0;
  double cable_latency_ns = 0;
  double ethernet_latency_ns = 0;
  double switch_latency_ns = 0;
  double ethernet_switch_latency_ns = 0;
  uint32_t switch_buffer_bytes = 64 << 10;
  uint32_t switch_ports = 4;
  bool pfc = true;
  uint32_t infiniband_mtu = 4096;
  uint32_t ethernet_mtu = 4200;

  uint32_t oversubscription = 1;
  std::optional<double> uplink_gbps;
  std::optional<double> uplink_latency_ns;
  std::vector<CableProfile> cables;
  std::string routing = "ecmp";
  bool store_and_forward = false;

  bool priorities = false;
  std::optional<Trust> trust;
  std::vector<uint8_t> strict_priorities;
  std::vector<uint8_t> lossy_priorities;
  std::vector<uint32_t> weights;
  std::optional<uint32_t> shared_buffer_bytes;
  double shared_buffer_alpha = 0.125;
  std::optional<uint32_t> headroom_bytes;
  std::optional<uint32_t> resume_offset_bytes;
  double stall_warning_us = 10'000;

  bool ecn = false;
  uint32_t ecn_min_bytes = 5'000;
  uint32_t ecn_max_bytes = 200'000;
  double ecn_probability = 0.01;

  /// Whether links have eight lanes, and flow control that takes time.
  bool has_lanes() const {
    return priorities || ecn || trust || !strict_priorities.empty() || !lossy_priorities.empty() ||
           !weights.empty() || shared_buffer_bytes || headroom_bytes || resume_offset_bytes;
  }
  /// 0 if each input of a switch has a buffer of its own.
  uint32_t shared_buffer(LinkType link) const {
    return link == LinkType::ethernet ? shared_buffer_bytes.value_or(ecn ? 16 << 20 : 0) : 0;
  }

  double gbps(LinkType link) const {
    return link == LinkType::ethernet ? ethernet_gbps : infiniband_gbps;
  }
  Rate packet_rate(LinkType link) const { return cable(link).rate; }
  Time cable_latency(LinkType link) const { return cable(link).latency; }
  Cable cable(LinkType link, std::optional<double> own_gbps = {},
              std::optional<double> own_latency_ns = {}) const {
    const bool ethernet = link == LinkType::ethernet;
    const double line = own_gbps.value_or(gbps(link));
    return {
        line, Rate(ethernet ? line : line * (1 - infiniband_overhead)),
        from_ns(own_latency_ns.value_or(cable_latency_ns) + (ethernet ? ethernet_latency_ns : 0))};
  }
  Cable host_cable(LinkType link, uint32_t host) const {
    const auto own = std::ranges::find(cables, host, &CableProfile::host);
    return own == cables.end() ? cable(link) : cable(link, own->gbps, own->latency_ns);
  }
  Cable uplink_cable(LinkType link) const { return cable(link, uplink_gbps, uplink_latency_ns); }

  Time switch_latency(LinkType link) const {
    return from_ns(link == LinkType::ethernet ? ethernet_switch_latency_ns : switch_latency_ns);
  }
  uint32_t active_mtu(LinkType link) const {
    return link == LinkType::ethernet ? roce_mtu(ethernet_mtu) : infiniband_mtu;
  }
  bool lossy(LinkType link) const { return link == LinkType::ethernet && !pfc; }
};

}  // namespace hcasim
