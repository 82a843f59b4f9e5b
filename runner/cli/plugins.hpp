#pragma once

namespace CLI {
class App;
}

namespace hcasim::runner {

/// `--plugin`, which loads a user's policies before the command reads any profile.
void add_plugin_option(CLI::App& command);

}  // namespace hcasim::runner
