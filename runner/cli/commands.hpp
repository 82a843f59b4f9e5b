#pragma once

namespace CLI {
class App;
}

// Each adds a subcommand whose callback does the work and sets `status`.
namespace hcasim::runner {

void add_decode_command(CLI::App& app);

}  // namespace hcasim::runner
