#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim::rtl {

/// When a peer is told something.
enum class Occasion : uint8_t {
  start,
  register_region,
  deregister,
  connect,
  ready,
  disconnect,
  post_send
};
inline constexpr std::array<std::string_view, 7> kOccasionNames{
    "start", "register", "deregister", "connect", "ready", "disconnect", "post_send"};

/// The requests that a peer takes, and the paths that its connections can have.
enum class PeerFeature : uint8_t { write, read, atomic, send, roce_v1, ipv4, ipv6, vlan };
inline constexpr std::array<std::string_view, 8> kPeerFeatureNames{
    "write", "read", "atomic", "send", "roce_v1", "ipv4", "ipv6", "vlan"};

/// One thing that a peer's driver would do. Its numbers are expressions.
struct Action {
  enum class Kind : uint8_t {
    /// `value` to the register at `target`.
    write,
    /// The input `target` to `value`.
    set,
    /// One transfer on the channel `target`.
    offer,
    /// `data` to the block's UDP port `value`.
    udp,
    /// Until the block sends a datagram to the port `value`.
    await_udp,
    /// For `value` cycles.
    wait,
  };
  struct Datum {
    uint32_t bytes;
    bool big_endian;
    std::string value;
  };

  Kind kind;
  /// "file:line"
  std::string place;
  std::string condition;
  std::string target;
  std::string value;
  std::vector<Datum> data;
};

/// How a block in the peer slot is told of its host, and what it can do.
struct Mapping {
  bool has(PeerFeature feature) const { return (features >> static_cast<int>(feature) & 1) != 0; }
  const std::vector<Action>& script(Occasion occasion) const {
    return scripts.at(static_cast<size_t>(occasion));
  }

  std::array<std::vector<Action>, kOccasionNames.size()> scripts;
  uint32_t features = ~0U;
  uint32_t connections = ~0U;
  uint32_t regions = ~0U;
  /// The block numbers its QPs itself, from this on.
  std::optional<uint32_t> first_qpn;
  /// In lockstep its replies are the model's, byte for byte.
  bool exact_replies = false;
};

}  // namespace hcasim::rtl
