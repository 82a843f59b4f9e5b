#pragma once

#include "firmware_if/formats/wqe.hpp"

namespace hcasim::mlx4 {

inline constexpr Field kWqeOwner = bits(be32(0), 31);

inline constexpr uint8_t kBindOpcode = 0x18;
inline constexpr uint8_t kRegisterOpcode = 0x19;
inline constexpr uint8_t kLocalInvalidateOpcode = 0x1b;
inline constexpr std::array kKeyOpcodes{kBindOpcode, kRegisterOpcode, kLocalInvalidateOpcode};

/// An address's static rate is the `ibv_rate` plus this, or 0 for the port's rate.
inline constexpr uint8_t kStaticRateBias = 5;
constexpr uint8_t static_rate_code(uint8_t rate) { return rate == 0 ? 0 : rate + kStaticRateBias; }
constexpr uint8_t static_rate_of(uint8_t code) {
  return code < kStaticRateBias ? 0 : code - kStaticRateBias;
}

Fault decode_send(ConstBytes bytes, WqeRules rules, SendWqe& wqe);
size_t encode_qp1_send(const SendWqe& wqe, const SendSlot& slot, Bytes bytes);
bool decode_translations(ConstBytes entries, const KeyContext& key, KeyChange& change);

}  // namespace hcasim::mlx4
