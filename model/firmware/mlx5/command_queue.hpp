#pragma once

#include <functional>
#include <vector>

#include "firmware_if/mlx5/commands.hpp"
#include "model/pcie/dma.hpp"

namespace hcasim::mlx5 {

/// Runs a command: reads all of `input`, and fills `output`, which starts out as zeros.
using CommandRunner = std::function<void(ConstBytes input, Bytes output)>;

/// Serves the command queue entry at `entry`: collects the input from its mailboxes, runs it,
/// spreads the output over its mailboxes, and hands the entry back to software.
void serve_command_entry(Dma& dma, BusAddress entry, const CommandRunner& run);

}  // namespace hcasim::mlx5
