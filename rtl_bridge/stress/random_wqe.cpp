#include "rtl_bridge/stress/random_wqe.hpp"

#include "firmware_if/mlx5/signature.hpp"
#include "firmware_if/mlx5/wqe.hpp"

namespace hcasim::rtl {
namespace {

/// What both families know, with the large send.
constexpr auto kOpcodes = std::to_array<uint8_t>(
    {0x00, 0x01, 0x08, 0x09, 0x0a, 0x0a, 0x0b, 0x0e, 0x10, 0x11, 0x12, 0x14, 0x15});
constexpr auto kModifiers = std::to_array<uint8_t>({0, 0x08, 0x09});

/// Each word that a segment can take for a length is often one that fits.
void shape_segment(Dice& dice, Bytes segment) {
  const auto length = [&] { return dice.one_in(8) ? dice.below(1000) : dice.below(40); };
  if (dice.one_in(3)) {
    be32(0).set(segment, 1U << 31 | (dice.one_in(20) ? 1U << dice.below(31) : length()));
  } else if (!dice.one_in(20)) {
    uint32_t count = 0;
    dice.draw(count, 31);
    be32(0).set(segment, count);
  }
  if (dice.one_in(3)) be16(2).set(segment, length());
  if (dice.flip()) be16(12).set(segment, dice.one_in(20) ? 1U << dice.below(16) : length());
}

std::vector<uint8_t> draw_wqe(Dice& dice, const Family& family, WqeRules rules, uint32_t room) {
  const uint32_t most = std::min<uint32_t>(room / kSegmentSize, kWqeSegments.max());
  const uint32_t segments = dice.between(1, dice.one_in(8) ? most : std::min(most, 9U));
  std::vector<uint8_t> wqe(align_up(segments * kSegmentSize, kWriteCombiningSize));
  dice.fill(wqe);
  for (uint32_t at = 1; at < segments; ++at)
    shape_segment(dice, Bytes(wqe).subspan(size_t{at} * kSegmentSize));

  const std::span<const uint8_t> opcodes = dice.one_in(12) ? family.key_opcodes : kOpcodes;
  // mlx4 has five bits of opcode, and other things above them.
  const Field opcode = family.send_owner ? bits(be8(3), 0, 5) : mlx5::control::kOpcode;
  if (!dice.one_in(10)) opcode.set(wqe, opcodes[dice.below(opcodes.size())]);
  if (!dice.one_in(4)) mlx5::control::kModifier.set(wqe, kModifiers.at(dice.below(3)));
  if (dice.one_in(20)) wqe[dice.flip() ? 0 : 3] ^= 1U << dice.below(8);
  kWqeSegments.set(wqe, dice.one_in(30) ? dice.below(2) * dice.between(most, 63) : segments);
  if (rules.signed_wqes && !dice.one_in(10))
    wqe[8] ^= ~mlx5::xor_of(ConstBytes(wqe).first(size_t{segments} * kSegmentSize));
  return wqe;
}

}  // namespace

std::vector<uint8_t> random_wqe(Dice& dice, const Family& family, WqeRules rules, uint32_t room) {
  const bool may_fail = dice.one_in(4);
  SendWqe decoded;
  for (;;) {
    std::vector<uint8_t> wqe = draw_wqe(dice, family, rules, room);
    const size_t size = std::min<size_t>(wqe.size(), kWqeSegments.get(wqe) * kSegmentSize);
    if (may_fail || dice.one_in(50) ||
        (size != 0 && !is_fault(family.decode_send(ConstBytes(wqe).first(size), rules, decoded))))
      return wqe;
  }
}

}  // namespace hcasim::rtl
