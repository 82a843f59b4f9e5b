#pragma once

#include "firmware_if/mlx5/commands.hpp"
#include "firmware_if/mlx5/contexts.hpp"
#include "model/ethernet/frame_headers.hpp"
#include "model/firmware/firmware.hpp"
#include "model/firmware/mlx5/resources.hpp"
#include "model/firmware/objects.hpp"

namespace hcasim::mlx5 {

/// One command under way. Both spans hold at least a header.
struct Call {
  ConstBytes input;
  Bytes output;
  const Blocks& blocks;
  Resources& resources;

  Command command() const { return header::kOpcode.get<Command>(input); }
  uint16_t modifier() const { return header::kModifier.get<uint16_t>(input); }
  template <class Number>
  Number number() const {
    return header::kNumber.get<Number>(input);
  }
  Port& port() const { return resources.port(); }
  bool on_ethernet() const { return port().is_ethernet(); }

  template <class Context>
  CommandStatus read(Layout<Context> layout, size_t at, Context& context,
                     size_t size = kContextCommandSize) const {
    if (input.size() < size) return CommandStatus::bad_input_length;
    if (!unpack(layout, input.subspan(at), context)) return CommandStatus::bad_parameter;
    if constexpr (requires { context.record; })
      return place_in_umems(context.pages, &context.record);
    if constexpr (std::is_same_v<Context, KeyContext>)
      return place_in_umems(context.pages, nullptr);
    return CommandStatus::ok;
  }
  template <class Context>
  CommandStatus answer(Layout<Context> layout, size_t at, const Context& context) const {
    if (output.size() < kContextCommandSize) return CommandStatus::bad_output_length;
    pack(layout, context, output.subspan(at));
    return CommandStatus::ok;
  }
  /// The page addresses that follow a context, or the UMEM that the command names instead.
  objects::PageSource pages() const;
  /// If the command names UMEMs, checks them and gives the record its bus address.
  CommandStatus place_in_umems(PageLayout& layout, BusAddress* record) const;
  bool take_from_umem(uint64_t page_count, PageMap& map) const;

  /// Takes a number, has `create` make the object, and returns the number to the driver.
  template <class Number, class Create>
  CommandStatus allocate(NumberPool<Number>& pool, Create create) const {
    const std::optional<Number> taken = pool.take();
    if (!taken) return CommandStatus::limit_exceeded;
    const CommandStatus status = create(*taken);
    if (status == CommandStatus::ok) {
      header::kNumber.set(output, *taken);
    } else {
      pool.release(*taken);
    }
    return status;
  }
  template <class Number, class Object>
  CommandStatus allocate(SharedObjects<Number, Object>& all, Object object) const {
    return allocate(all.numbers, [&](Number taken) {
      all.objects[taken] = std::make_shared<Object>(std::move(object));
      return CommandStatus::ok;
    });
  }
};

template <auto kPool>
CommandStatus allocate_number(const Call& call) {
  return call.allocate(call.resources.*kPool, [](auto) { return CommandStatus::ok; });
}
template <class Number, NumberPool<Number> Resources::* kPool>
CommandStatus release_number(const Call& call) {
  return (call.resources.*kPool).release(call.number<Number>()) ? CommandStatus::ok
                                                                : CommandStatus::bad_resource;
}
template <class Number, NumberPool<Number> Resources::* kPool,
          CommandStatus (*kDestroy)(const Blocks&, Number)>
CommandStatus destroy(const Call& call) {
  const CommandStatus status = kDestroy(call.blocks, call.number<Number>());
  return status == CommandStatus::ok ? release_number<Number, kPool>(call) : status;
}

/// `list` holds at least `count` addresses.
void append_pages(ConstBytes list, uint64_t count, uint8_t log_page_size, PageMap& map);
/// Answers with zeros. docs/limits.md lists these commands.
inline CommandStatus accept_unmodelled(const Call& /*call*/) { return CommandStatus::ok; }
/// Its counts stay in its set.
CommandStatus destroy_work_queue(const Call& call);

/// Device memory comes in blocks of 64 bytes.
inline constexpr uint32_t kLogMemicBlock = 6;
/// The key's start is an offset in the BAR, and its addresses start at 0.
CommandStatus create_memic_key(const Call& call, KeyIndex index, KeyContext context);

using ethernet::kFcsSize;
using objects::set_frame_mtu;
uint32_t frame_mtu(const Port& port);

/// Destroys every object, whatever uses it.
void destroy_objects(const Blocks& blocks, Resources& resources);

using Row = CommandHandler<Command, CommandStatus (*)(const Call&)>;

// The commands, by concern. Each has a file of its name.
std::span<const Row> startup_commands();
std::span<const Row> capability_commands();
std::span<const Row> adapter_commands();
std::span<const Row> port_commands();
std::span<const Row> register_commands();
std::span<const Row> counter_commands();
std::span<const Row> umem_commands();
std::span<const Row> memic_commands();
std::span<const Row> queue_commands();
std::span<const Row> qp_commands();
std::span<const Row> dct_commands();
std::span<const Row> ethernet_commands();
std::span<const Row> flow_commands();

}  // namespace hcasim::mlx5
