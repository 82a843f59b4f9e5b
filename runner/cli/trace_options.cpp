#include "runner/cli/trace_options.hpp"

#include <CLI/CLI.hpp>

namespace hcasim::runner {
namespace {

constexpr const char* kGroup = "Traces";

CLI::Option* add_text(CLI::App& command, const char* name, const char* type, std::string& value,
                      const char* help) {
  // An unset variable in a CI script must not switch a check off in silence.
  const auto refuse_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  return command.add_option(name, value, help)->type_name(type)->group(kGroup)->check(refuse_empty);
}

}  // namespace

void add_trace_options(CLI::App& command, TraceOptions& options) {
  add_text(command, "--trace", "FILE", options.trace, "Write a line for each event");
  add_text(command, "--trace-kinds", "LIST", options.kinds,
           "Keep only these kinds, as in cqe,poll, or all but these, as in -dma,-rx");
  command
      .add_option("--trace-limit", options.limit,
                  "List the first N events, and keep only digests of the rest (0: list all)")
      ->type_name("N")
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->group(kGroup);
  add_text(command, "--pcap", "FILE", options.pcap, "Capture the packets for Wireshark");
  add_text(command, "--timeline", "FILE", options.timeline, "Write a timeline for Perfetto");
  add_text(command, "--vcd", "FILE", options.vcd,
           "Write doorbells, indices and states for GTKWave");
  add_text(command, "--report", "FILE", options.report, "Write one HTML page that shows it all");
}

BatchExtension add_recording_options(CLI::App& command) {
  const auto options = std::make_shared<RecordingOptions>();
  add_trace_options(command, options->traces);
  GoldenOptions& golden = options->golden;
  CLI::Option* folder = add_text(command, "--golden", "DIR", golden.folder,
                                 "Fail a run whose trace differs from the one stored here");
  CLI::Option* update = command.add_flag("--update", golden.update, "Store the traces instead")
                            ->needs(folder)
                            ->group(kGroup);
  command
      .add_flag("--behaviour-only,--behavior-only", golden.behaviour_only,
                "Pass a run whose timing alone differs")
      ->needs(folder)
      ->excludes(update)
      ->group(kGroup);
  return record_runs(options);
}

}  // namespace hcasim::runner
