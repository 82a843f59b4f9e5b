// The commands that help to write a scenario or a profile.

#include <CLI/CLI.hpp>

#include "runner/cli/commands.hpp"
#include "runner/output/whole_file.hpp"
#include "runner/scenario/catalogue.hpp"
#include "runner/scenario/reference.hpp"
#include "runner/scenario/schema.hpp"

namespace hcasim::runner {
namespace {

void add_example_command(CLI::App& app) {
  struct Options {
    std::string name;
    bool folder = false;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("example", "Print an example scenario, or list them");
  CLI::Option* name = command->add_option("NAME", options->name, "The example to print");
  command->add_flag("--folder", options->folder, "Print where all shipped scenarios are")
      ->excludes(name);
  command->footer(R"help(Examples:
  hcasim example
  hcasim example inline_read > mine.yaml
  hcasim run "$(hcasim example --folder)")help");
  command->callback([options] {
    if (options->folder) return write_whole("-", scenario_folder().string() + "\n");
    write_whole("-", options->name.empty() ? example_list() : example_text(options->name));
  });
}

void add_schema_command(CLI::App& app) {
  const auto kind = std::make_shared<std::string>("scenario");
  CLI::App* command = app.add_subcommand(
      "schema", "Print a JSON Schema, by which editors complete and check files");
  command->add_option("KIND", *kind, "scenario (the default) or profile")
      ->check(CLI::IsMember({"scenario", "profile"}).description(""));
  command->footer(R"(Example:
  hcasim schema > scenario.json

Then start a scenario with the line '# yaml-language-server: $schema=scenario.json'.)");
  command->callback(
      [kind] { write_whole("-", *kind == "profile" ? profile_schema() : scenario_schema()); });
}

}  // namespace

void add_starter_commands(CLI::App& app) {
  app.add_subcommand("adapters", "List the shipped adapter profiles")
      ->footer("Example:\n  hcasim adapters")
      ->callback([] { write_whole("-", adapter_list()); });
  add_example_command(app);
  app.add_subcommand("keys", "Print the reference of all scenario and profile keys, in Markdown")
      ->footer("Example:\n  hcasim keys | grep mtu")
      ->callback([] { write_whole("-", reference_page()); });
  add_schema_command(app);
}

}  // namespace hcasim::runner
