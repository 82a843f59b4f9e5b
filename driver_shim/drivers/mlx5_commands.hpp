#pragma once

#include <vector>

#include "driver_shim/drivers/driver.hpp"
#include "driver_shim/drivers/mlx5_command_queue.hpp"
#include "firmware_if/mlx5/commands.hpp"

namespace hcasim::mlx5 {

using Message = std::vector<uint8_t>;

template <class Number = uint32_t>
Message command(Command opcode, Number number = {}, size_t size = header::kSize) {
  Message input(size);
  header::kOpcode.set(input, opcode);
  header::kNumber.set(input, number);
  return input;
}

/// A command that carries a context, followed by the pages of `memory` if there are any.
template <class Context, class Number = uint32_t>
Message command(Command opcode, Layout<Context> layout, size_t at, const Context& context,
                const shim::DmaMemory* memory, Number number = {}) {
  const uint64_t pages = memory != nullptr ? memory->page_count() : 0;
  Message input =
      command(opcode, number, kContextCommandSize + align_up(pages, 2) * sizeof(BusAddress));
  pack(layout, context, Bytes(input).subspan(at));
  for (uint64_t i = 0; i < pages; ++i) {
    be64(0).set(Bytes(input).subspan(kContextCommandSize + i * sizeof(BusAddress)),
                memory->page(i));
  }
  return input;
}

/// Runs commands. One that fails throws its errno.
class Commands {
 public:
  explicit Commands(shim::PciFunction& pci) : queue_(pci) {}

  Message run(const Message& input, size_t output_size = header::kSize) {
    Message output(output_size);
    queue_.execute(input, output);
    shim::Driver::check(header::kStatus.get<CommandStatus>(output));
    return output;
  }
  void pass(ConstBytes input, Bytes output) { queue_.execute(input, output); }
  template <class Number>
  Number create(const Message& input) {
    return header::kNumber.get<Number>(run(input));
  }
  template <class Context>
  void query(const Message& input, Layout<Context> layout, size_t at, Context& context,
             size_t size = kContextCommandSize) {
    const Message output = run(input, size);
    unpack(layout, ConstBytes(output).subspan(at), context);
  }

 private:
  shim::Mlx5CommandQueue queue_;
};

}  // namespace hcasim::mlx5
