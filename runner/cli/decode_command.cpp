#include <CLI/CLI.hpp>

#include "runner/cli/commands.hpp"
#include "runner/decode/decode_log.hpp"

namespace hcasim::runner {

void add_decode_command(CLI::App& app) {
  struct Options {
    std::string path = "-";
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("decode", "Explain the CQEs in a log from real hardware");
  command->add_option("FILE", options->path, "The log (default: standard input)");
  command->add_flag("--json", options->json, "Print one JSON array, with an object for each CQE");
  command->footer(R"(Examples:
  dmesg | hcasim decode
  hcasim decode job.log --json)");
  command->callback([options] { decode::decode_log(options->path, options->json); });
}

}  // namespace hcasim::runner
