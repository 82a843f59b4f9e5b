#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rtl_bridge/kit/abi.hpp"

namespace hcasim::rtl {

enum class Slot : uint8_t { cqe_writer, doorbell, port, send_queue, peer };

std::string_view name_of(Slot slot);

/// Which block goes in a slot, and how it is run: one `--rtl` option.
struct Choice {
  struct OtherClock {
    std::string port;
    /// Without one, that of the slot's clock.
    std::optional<double> mhz;
  };
  struct Reset {
    std::string port;
    bool active_high = false;
  };
  struct Tie {
    std::string port;
    uint64_t value = 0;
  };

  Slot slot = Slot::cqe_writer;
  /// The name of a block that comes with hcasim; empty if there are `files`.
  std::string shipped;
  /// Sources and file lists, or one shared object.
  std::vector<std::string> files;
  std::string top;
  /// For Verilator: parameters, and switches such as --timing.
  std::vector<std::string> build_options;
  std::vector<std::string> plusargs;
  abi::PowerUp power_up = abi::PowerUp::random;
  /// Without one, the adapter's core clock.
  std::optional<double> clock_mhz;
  /// The slot's channels are on this clock.
  std::string clock_port = "clk_i";
  std::vector<OtherClock> other_clocks;
  std::vector<Reset> resets{{"rst_ni"}};
  /// Of the slowest clock.
  uint64_t reset_cycles = 4;
  std::vector<Tie> ties;
  /// Any other input that the slot does not drive is 0.
  bool ties_the_rest = false;
  /// A block without `idle_o` is taken as idle after so many cycles without a transfer.
  uint64_t quiet_cycles = 256;
  /// Empty for all hosts.
  std::vector<std::string> hosts;
  /// Whether lockstep, if it is on, applies to this block.
  bool lockstep = true;
  /// A block at the port takes the adapter's packets in place of the wire. If nothing is said, one
  /// with a `cfg` port does.
  std::optional<bool> far_end;
  /// For a peer: the file of its mapping, and its IPv4 address. Each has a default.
  std::string map;
  std::optional<uint32_t> ip;
  /// A block that is busy this long without progress has stalled.
  uint64_t stall_cycles = 100'000;
  /// The design runs in the user's simulator, whose bench is at the other end of this descriptor.
  std::optional<int> bench_socket;

  bool prebuilt() const { return files.size() == 1 && files.front().ends_with(".so"); }
  /// The block, as the user called it.
  const std::string& name() const { return files.empty() ? shipped : files.back(); }
};

/// Reads SLOT[=BLOCK][,KEY=VALUE]... Throws a Refusal.
Choice parse_choice(std::string_view text);

}  // namespace hcasim::rtl
