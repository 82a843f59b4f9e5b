#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "runner/cli/commands.hpp"
#include "runner/input_error.hpp"

int main(int argc, char** argv) {
  using namespace hcasim::runner;
  CLI::App app("A model of mlx4 and mlx5 RDMA adapters, under the stock verbs providers", "hcasim");
  app.set_version_flag("--version", "hcasim " HCASIM_VERSION);
  app.require_subcommand(1);
  app.footer(R"(Examples:
  hcasim example inline_read > mine.yaml
  hcasim run -v mine.yaml
  hcasim exec -- ibv_devinfo

Each command has its own --help.)");

  int status = kAllHeld;
  add_run_command(app, status);
  add_merge_command(app, status);
  add_perf_command(app, status);
  add_accuracy_command(app, status);
  add_fit_command(app);
  add_exec_command(app, {argv, argv + argc}, status);
  add_decode_command(app);
  add_starter_commands(app);
  add_manual_command(app);
  add_completion_command(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kAllHeld : kBadInput;
  } catch (const std::exception& error) {
    fmt::print(stderr, "hcasim: {}\n", error.what());
    return kBadInput;
  }
  return status;
}
