#pragma once

namespace CLI {
class App;
}

// Each adds a subcommand whose callback does the work and sets `status`.
namespace hcasim::runner {}  // namespace hcasim::runner
