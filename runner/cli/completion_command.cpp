// Completion for Bash, from the definitions that also give --help.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/cli/options.hpp"
#include "runner/config/profiles.hpp"
#include "runner/output/whole_file.hpp"
#include "runner/scenario/catalogue.hpp"

namespace hcasim::runner {
namespace {

// Where no word fits, Bash goes on to file names.
constexpr std::string_view kCompletionScript = R"bash(# Bash completion for hcasim.
_hcasim() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  if ((COMP_CWORD == 1)); then
    words='{commands} {options}'
  elif [[ ${{COMP_WORDS[1]}} =~ ^(exec|on)$ && $before == -- ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  elif [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *' -- '* ]]; then
    words=
  elif [[ $before == --adapter ]]; then
    words='{adapters}'
  elif [[ $before == --link ]]; then
    words='infiniband ethernet'
  elif [[ $before == --rtl ]]; then
    words='cqe_writer doorbell send_queue port'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{cases}    esac
  elif ((COMP_CWORD == 2)); then
    case $before in
      example) words='{examples}' ;;
      help) words='{commands}' ;;
      perf) words='{{write,send,read,atomic}}_{{lat,bw}}' ;;
      schema) words='scenario profile' ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _hcasim hcasim
)bash";

std::string completion_script(const CLI::App& app) {
  std::string cases;
  for (const CLI::App* command : app.get_subcommands({})) {
    cases += fmt::format("      {}) words='{}' ;;\n", command->get_name(),
                         fmt::join(long_options(*command), " "));
  }
  return fmt::format(kCompletionScript, fmt::arg("commands", fmt::join(command_names(app), " ")),
                     fmt::arg("options", fmt::join(long_options(app), " ")),
                     fmt::arg("cases", cases),
                     fmt::arg("adapters", fmt::join(shipped_adapters(), " ")),
                     fmt::arg("examples", fmt::join(example_names(), " ")));
}

}  // namespace

void add_completion_command(CLI::App& app) {
  app.add_subcommand("completion", "Print the script by which Bash completes this command")
      ->footer("Example:\n  source <(hcasim completion)")
      ->callback([&app] { write_whole("-", completion_script(app)); });
}

}  // namespace hcasim::runner
