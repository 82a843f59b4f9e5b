#include "runner/cli/rtl_options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "rtl_bridge/transactor/bench_design.hpp"
#include "runner/cli/options.hpp"
#include "runner/output/whole_file.hpp"
#include "runner/rtl/cosimulation.hpp"
#include "runner/rtl/coverage_file.hpp"
#include "runner/trace/run_files.hpp"

namespace hcasim::runner {
namespace {

bool is_on_the_wire(const rtl::Design& design) {
  return design.choice.slot == rtl::Slot::port || design.choice.slot == rtl::Slot::peer;
}

/// FST is written with seeks, and coverage is read back.
std::string check_plain_file(const std::string& path) {
  const bool plain =
      path != "-" && !std::filesystem::is_other(path) &&
      !std::filesystem::absolute(path).lexically_normal().string().starts_with("/dev/");
  return plain ? "" : "name a file; this cannot go to a pipe or a device";
}

std::optional<uint32_t> dialled_ip(const Scenario& scenario) {
  for (const QpSpec& qp : scenario.qps) {
    const std::optional<Gid>& gid = qp.attributes.path.dgid;
    if (gid && is_ipv4(*gid)) return be32(kIpv4InGid).get<uint32_t>(*gid);
  }
  return std::nullopt;
}

}  // namespace

void add_rtl_options(CLI::App& command, RtlOptions& options) {
  constexpr const char* kGroup = "RTL";
  CLI::Option* blocks =
      command
          .add_option("--rtl", options.blocks,
                      "Put a Verilated block in the slot cqe_writer, doorbell, send_queue, port or "
                      "peer: the shipped "
                      "one, or SLOT=FILE[,FILE...][,KEY=VALUE...] with keys such as top, clock or "
                      "a parameter")
          ->type_name("SLOT[=FILE]")
          ->allow_extra_args(false)
          ->group(kGroup);
  command
      .add_flag("--lockstep", options.lockstep,
                "Run the model beside each block, and stop at the first difference")
      ->needs(blocks)
      ->group(kGroup);
  command
      .add_option("--backpressure", options.backpressure,
                  "Hold up this share of transfers at random (default: 50 in lockstep, else 0)")
      ->type_name("PERCENT")
      ->check(CLI::Range(0, 100).description(""))
      ->needs(blocks)
      ->group(kGroup);
  add_output(command, "--fst", options.fst, "Write the blocks' waves for GTKWave")
      ->check(check_plain_file)
      ->needs(blocks)
      ->group(kGroup);
  add_output(command, "--coverage", options.coverage,
             "Write the blocks' line, toggle and CQE coverage, for verilator_coverage")
      ->check(check_plain_file)
      ->needs(blocks)
      ->group(kGroup);
}

BatchExtension add_cosimulation_options(CLI::App& command) {
  struct State {
    RtlOptions options;
    std::vector<rtl::Design> designs;
  };
  const auto state = std::make_shared<State>();
  add_rtl_options(command, state->options);
  return {.begin =
              [state](const std::vector<Job>& /*jobs*/) {
                const std::string& fst = state->options.fst;
                if (!fst.empty() && !names_folder(fst)) check_writable(fst);
                state->designs = load_designs(state->options);
              },
          .skips = [state](const Scenario& scenario) -> std::string {
            if (scenario.needs_line_rate && std::ranges::any_of(state->designs, is_on_the_wire))
              return "needs the line's rate, which a block on the wire may not have";
            return Cosimulation::misfit(state->designs, scenario.link, scenario.hosts,
                                        dialled_ip(scenario));
          },
          .observe =
              [state](const Job& job, const RunSetting& setting) {
                Observers observers;
                if (state->designs.empty()) return observers;
                RtlOptions options = state->options;
                options.dialled_ip = dialled_ip(setting.scenario);
                if (!options.fst.empty()) {
                  options.fst = file_of(job.title, options.fst, ".fst");
                  make_parent_folders(options.fst);
                }
                observers.push_back(std::make_unique<Cosimulation>(
                    state->designs, std::move(options), setting.scenario.seed, setting.events));
                return observers;
              },
          .end =
              [state](const Records& /*records*/) {
                if (const std::string& file = state->options.coverage; !file.empty())
                  fmt::print(stderr, "hcasim: {}\n", summarise_coverage(file));
              },
          .outputs = [state] { return std::vector{state->options.fst, state->options.coverage}; },
          .unchecked =
              [state](const Records& records) {
                std::vector<const RunResult*> runs;
                for (const Record& record : records) runs.push_back(&record.result);
                return Cosimulation::unchecked(state->designs, state->options, runs);
              },
          .conclude =
              [state](ExitStatus status) {
                for (const rtl::Design& design : state->designs)
                  rtl::bench::tell_verdict(design, status);
              }};
}

}  // namespace hcasim::runner
