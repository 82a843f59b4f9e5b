#include <CLI/CLI.hpp>

#include "runner/batch/batch.hpp"
#include "runner/cli/commands.hpp"
#include "runner/cli/options.hpp"
#include "runner/cli/plugins.hpp"
#include "runner/cli/rtl_options.hpp"
#include "runner/cli/trace_options.hpp"

namespace hcasim::runner {
namespace {

void add_report_options(CLI::App& command, ReportOptions& reports) {
  command.add_flag("--json", reports.json, "Print one JSON array, with an object for each run");
  add_output(command, "--junit", reports.junit, "Write JUnit XML");
  add_output(command, "--csv", reports.csv, "Write a row for each run, with swept keys and times");
}

void add_selection_options(CLI::App& command, Selection& selection) {
  command.add_option("SCENARIO", selection.paths, "Files, or folders to search")
      ->type_name("FILE|DIR")
      ->required();
  command.add_option("--adapter", selection.adapters, "Run on these instead of each file's list")
      ->type_name("NAME|FILE")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--set", selection.settings, "Change a key of each scenario or profile")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_plugin_option(command);
  command.add_option("--seed", selection.seed, "Seed the faults and the jitter with this")
      ->type_name("N");
  add_jitter_flag(command, selection.jitter);
  command.add_option("--shard", selection.shard, "Do only the Kth of N shares of the runs, from 1")
      ->type_name("K/N");
}

}  // namespace

void add_run_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<BatchOptions>();
  CLI::App* command = app.add_subcommand("run", "Run scenarios and check what they expect");
  add_selection_options(*command, options->selection);
  Isolation& isolation = options->isolation;
  command->add_flag("-v,--verbose", isolation.verbose,
                    "Show each completion with its time, bytes and fields, and each reason");
  command->add_option("-j,--jobs", isolation.parallel, "Runs at a time (default: one per core)")
      ->type_name("N");
  command
      ->add_option("--timeout", isolation.timeout_seconds,
                   "Stop a run after this much real time (default: 60; 0: never)")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->type_name("SECONDS");
  command->add_flag("--fail-fast", isolation.fail_fast, "Start no more runs after one has failed");
  add_report_options(*command, options->reports);
  options->extensions.push_back(add_recording_options(*command));
  options->extensions.push_back(add_cosimulation_options(*command));
  command->footer(R"help(Examples:
  hcasim run -v mine.yaml
  hcasim run mine.yaml --golden traces --update
  hcasim run mine.yaml --golden traces
  hcasim run "$(hcasim example --folder)" --adapter connectx-3 --junit results.xml
  hcasim run lossy.yaml --set qps.a.mtu=4096 --set pcie.lanes=8 --seed 7

Exit status: 0 if all held, 1 if a run failed, crashed or timed out, 2 for bad input.)help");
  command->callback([options, &status] { status = run_batch(*options); });
}

void add_merge_command(CLI::App& app, int& status) {
  struct Options {
    std::vector<std::string> files;
    ReportOptions reports;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("merge", "Join the results of a run's shards");
  command
      ->add_option("RESULTS", options->files, "What 'run --shard K/N --json' printed, for each K")
      ->type_name("FILE")
      ->required();
  add_report_options(*command, options->reports);
  command->footer(R"(Example:
  hcasim merge shard-1.json shard-2.json --junit results.xml)");
  command->callback(
      [options, &status] { status = merge_batches(options->files, options->reports); });
}

}  // namespace hcasim::runner
