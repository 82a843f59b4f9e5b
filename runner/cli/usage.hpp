#pragma once

#include <exception>
#include <string>

namespace CLI {
class App;
}

namespace hcasim::runner {

/// Lays out --help without the parser's own notes. Call it before adding the commands.
void use_plain_help(CLI::App& app);

/// What to tell a user whose command line `app` has refused.
std::string explain_misuse(const CLI::App& app, const std::exception& error);

}  // namespace hcasim::runner
