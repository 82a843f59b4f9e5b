#pragma once

#include "firmware_if/mlx4/contexts.hpp"
#include "model/firmware/firmware.hpp"
#include "model/firmware/mlx4/resources.hpp"
#include "model/firmware/objects.hpp"

namespace hcasim::mlx4 {

/// Every context fits in this much of a mailbox.
inline constexpr size_t kContextSize = 0x100;

/// One command under way.
struct Call {
  const Blocks& blocks;
  Resources& resources;
  std::deque<PortAgent>& agents;
  CommandEngine& engine;

  Command command;
  uint64_t input;
  uint32_t modifier;
  uint8_t variant;
  /// A mailbox's address, or an immediate result.
  uint64_t output;
  CommandStatus status = CommandStatus::ok;
  std::array<uint8_t, kMailboxSize> mailbox{};

  template <class Number>
  Number number() const {
    return Number{modifier & kMask24};
  }
  /// The port that the low byte of the modifier names; null if there is none.
  Port* port() const { return blocks.ports.find(modifier & 0xff); }

  bool read_input(size_t size = kContextSize) {
    return blocks.dma.read(input, Bytes(mailbox).first(size), DmaPurpose::command);
  }
  template <class Context>
  bool read(Layout<Context> layout, Context& context, size_t at = 0) {
    return read_input() && unpack(layout, Bytes(mailbox).subspan(at), context);
  }

  CommandStatus answer(size_t size = kContextSize) {
    const bool written = blocks.dma.write(output, Bytes(mailbox).first(size), DmaPurpose::command);
    return written ? CommandStatus::ok : CommandStatus::bad_parameter;
  }
  template <class Context>
  CommandStatus answer(Layout<Context> layout, const Context& context, size_t at = 0) {
    pack(layout, context, Bytes(mailbox).subspan(at));
    return answer();
  }

  /// The pages in the translation table.
  objects::PageSource pages() const;
};

using Values = std::initializer_list<std::pair<Field, uint64_t>>;
inline void fill(Bytes mailbox, Values values) {
  for (const auto& [field, value] : values) field.set(mailbox, value);
}

/// docs/limits.md lists these commands.
inline CommandStatus accept_unmodelled(Call& /*call*/) { return CommandStatus::ok; }

using Row = CommandHandler<Command, CommandStatus (*)(Call&)>;

// The commands, by concern. Each has a file of its name.
std::span<const Row> startup_commands();
std::span<const Row> memory_commands();
std::span<const Row> port_commands();
std::span<const Row> counter_commands();
std::span<const Row> queue_commands();
std::span<const Row> qp_commands();
std::span<const Row> steering_commands();

}  // namespace hcasim::mlx4
