#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "firmware_if/formats/contexts.hpp"

namespace hcasim {

/// The low five bits of a base transport header's opcode. The top three name the service.
enum class PacketType : uint8_t {
  send_first = 0x00,
  send_middle = 0x01,
  send_last = 0x02,
  send_last_immediate = 0x03,
  send_only = 0x04,
  send_only_immediate = 0x05,
  write_first = 0x06,
  write_middle = 0x07,
  write_last = 0x08,
  write_last_immediate = 0x09,
  write_only = 0x0a,
  write_only_immediate = 0x0b,
  read_request = 0x0c,
  read_response_first = 0x0d,
  read_response_middle = 0x0e,
  read_response_last = 0x0f,
  read_response_only = 0x10,
  acknowledge = 0x11,
  atomic_acknowledge = 0x12,
  compare_swap = 0x13,
  fetch_add = 0x14,
  send_last_invalidate = 0x16,
  send_only_invalidate = 0x17,
  /// RoCE v2's congestion notification packet, of no service. Its opcode is `kCnpOpcode`.
  cnp = 0x1d,
  // Assumed, like their header: the vendor's own format is not public.
  masked_compare_swap = 0x1e,
  masked_fetch_add = 0x1f,
};

inline constexpr uint8_t kCnpOpcode = 0x81;

/// What a packet type implies.
struct PacketTraits {
  enum Flag : uint16_t {
    kFirst = 1 << 0,
    kLast = 1 << 1,
    kSend = 1 << 2,
    kWrite = 1 << 3,
    kResponse = 1 << 4,
    // The extension headers that it carries.
    kRdmaHeader = 1 << 5,
    kAtomicHeader = 1 << 6,
    kAckHeader = 1 << 7,
    kAtomicAckHeader = 1 << 8,
    kImmediate = 1 << 9,
    kInvalidate = 1 << 10,
    kMaskHeader = 1 << 11,
    kCnpHeader = 1 << 12,
  };

  /// Empty for a reserved type.
  std::string_view name;
  uint16_t flags = 0;
  /// Bytes of the extension headers that `flags` names.
  uint8_t header_bytes = 0;

  constexpr PacketTraits() = default;
  constexpr PacketTraits(std::string_view type_name, int type_flags)
      : name(type_name), flags(type_flags) {
    header_bytes = 16 * has(kRdmaHeader) + 28 * has(kAtomicHeader) + 4 * has(kAckHeader) +
                   8 * has(kAtomicAckHeader) + 4 * has(kImmediate | kInvalidate) +
                   20 * has(kMaskHeader) + 16 * has(kCnpHeader);
  }
  constexpr bool has(int any_of) const { return (flags & any_of) != 0; }
};

inline constexpr std::array<PacketTraits, 32> kPacketTraits = [] {
  using enum PacketTraits::Flag;
  constexpr int kOnly = kFirst | kLast;
  std::array<PacketTraits, 32> all{{
      {"send_first", kSend | kFirst},
      {"send_middle", kSend},
      {"send_last", kSend | kLast},
      {"send_last_imm", kSend | kLast | kImmediate},
      {"send_only", kSend | kOnly},
      {"send_only_imm", kSend | kOnly | kImmediate},
      {"write_first", kWrite | kFirst | kRdmaHeader},
      {"write_middle", kWrite},
      {"write_last", kWrite | kLast},
      {"write_last_imm", kWrite | kLast | kImmediate},
      {"write_only", kWrite | kOnly | kRdmaHeader},
      {"write_only_imm", kWrite | kOnly | kRdmaHeader | kImmediate},
      {"read_request", kOnly | kRdmaHeader},
      {"read_response_first", kResponse | kFirst | kAckHeader},
      {"read_response_middle", kResponse},
      {"read_response_last", kResponse | kLast | kAckHeader},
      {"read_response_only", kResponse | kOnly | kAckHeader},
      {"ack", kResponse | kOnly | kAckHeader},
      {"atomic_ack", kResponse | kOnly | kAckHeader | kAtomicAckHeader},
      {"compare_swap", kOnly | kAtomicHeader},
      {"fetch_add", kOnly | kAtomicHeader},
      {},
      {"send_last_inv", kSend | kLast | kInvalidate},
      {"send_only_inv", kSend | kOnly | kInvalidate},
  }};
  all[raw(PacketType::cnp)] = {"cnp", kResponse | kCnpHeader};
  all[raw(PacketType::masked_compare_swap)] = {"masked_compare_swap",
                                               kOnly | kAtomicHeader | kMaskHeader};
  all[raw(PacketType::masked_fetch_add)] = {"masked_fetch_add",
                                            kOnly | kAtomicHeader | kMaskHeader};
  return all;
}();

constexpr const PacketTraits& traits(PacketType type) {
  return kPacketTraits[raw(type) % kPacketTraits.size()];
}

constexpr uint8_t wire_opcode(Service service, PacketType type) {
  // Assumed: DC takes the first opcodes that the specification leaves to vendors.
  constexpr std::array<uint8_t, 6> kServiceBits{0x00, 0x20, 0x60, 0xa0, 0x00, 0xc0};
  return type == PacketType::cnp ? kCnpOpcode : kServiceBits[raw(service)] | raw(type);
}

/// The syndrome byte of an acknowledgement header: a kind, and five bits that depend on it.
struct AckSyndrome {
  enum class Kind : uint8_t { ack = 0, rnr_nak = 1, nak = 3 };
  /// An ACK's credit count when the responder keeps none.
  static constexpr uint8_t kNoCredits = 0x1f;

  Kind kind = Kind::ack;
  /// Credits, an RNR timer or a `Nak`.
  uint8_t value = kNoCredits;
};

}  // namespace hcasim
