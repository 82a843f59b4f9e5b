#include <CLI/CLI.hpp>

#include "runner/cli/commands.hpp"
#include "runner/cli/options.hpp"
#include "runner/cli/plugins.hpp"
#include "runner/cli/rtl_options.hpp"
#include "runner/cli/trace_options.hpp"
#include "runner/perf/calibration/commands.hpp"
#include "runner/perf/perf.hpp"

namespace hcasim::runner {
namespace {

/// Options under one heading of the help.
struct OptionGroup {
  CLI::App& command;
  const char* heading;

  const OptionGroup& value(const char* names, std::string& out, const char* form,
                           const char* help) const {
    command.add_option(names, out, help)->type_name(form)->group(heading);
    return *this;
  }
  const OptionGroup& flag(const char* names, bool& out, const char* help) const {
    command.add_flag(names, out, help)->group(heading);
    return *this;
  }
};

/// Fails a run in which an extension has checked nothing.
class IdleBlockCheck final : public Observer {
 public:
  explicit IdleBlockCheck(const BatchExtension& extension) : extension_(extension) {}

  void conclude(RunResult& result) override {
    const std::string lack = extension_.unchecked({Record{{result}}});
    if (!lack.empty()) result.fail(Verdict::failed, lack);
  }

 private:
  const BatchExtension& extension_;
};

// clang-format off
void add_hardware_options(CLI::App& command, perf::Options& options) {
  OptionGroup{command, "Hardware"}
    .value("--adapter", options.adapter, "NAME|FILE", "The profile (default: connectx-5)")
    .value("--link", options.link, "LINK", "infiniband (default) or ethernet")
    .value("--rate", options.rate, "RATE", "qdr, fdr10, fdr, edr, hdr, ndr, or Gb/s as in 100g, which implies ethernet")
    .value("--pcie", options.pcie, "SLOT", "Generation and width, as in 3.0x8")
    .value("--hosts", options.hosts, "N", "Default: 2. With 1, both ends share an adapter")
    .value("--fabric", options.fabric, "FABRIC", "direct (default for 2 hosts), switch, leaf-spine (two tiers) or fat-tree (three)");
}

void add_test_options(CLI::App& command, perf::Options& options) {
  command.add_option("--set", options.settings, "Change a key of the profile")
    ->type_name("KEY=VALUE")->allow_extra_args(false)->group("Hardware");
  add_plugin_option(command);
  OptionGroup{command, "As in perftest"}
    .value("-s,--size", options.size, "BYTES", "Message size (default: 65536, or 2 for latency)")
    .flag("-a,--all", options.all_sizes, "Sizes from 2 to 2^23")
    .value("-n,--iters", options.iterations, "N", "Messages on each QP (default: 1000; write_bw: 5000)")
    .value("-m,--mtu", options.mtu, "BYTES", "Default: 4096; 2048 on ConnectX-3; 1024 on Ethernet")
    .value("-I,--inline_size", options.inline_size, "BYTES", "Largest inline message (default: 0; write_lat: 220; send_lat: 236, on UD 188)")
    .value("-c,--connection", options.connection, "TYPE", "RC (default), UC or UD")
    .value("-q,--qp", options.qps, "N", "QPs of each sender (default: 1)")
    .value("-t,--tx-depth", options.tx_depth, "N", "Requests in flight on a QP (default: 128)")
    .value("-r,--rx-depth", options.rx_depth, "N", "Receives kept posted (default: 512)")
    .value("-l,--post_list", options.post_list, "N", "Requests in one call (default: 1)")
    .value("-Q,--cq-mod", options.cq_mod, "N", "Signal each Nth request (default: 100; 1 above 8 KiB)")
    .value("-o,--outs", options.outstanding_reads, "N", "Reads and atomics in flight (default: the most)")
    .value("-A,--atomic_type", options.atomic_type, "TYPE", "FETCH_AND_ADD (default) or CMP_AND_SWAP")
    .flag("-b,--bidirectional", options.bidirectional, "Both hosts send")
    .flag("-e,--events", options.events, "Sleep on CQ events instead of polling")
    .flag("--use-srq", options.use_srq, "Receive through an SRQ")
    .flag("--report_gbits", options.report_gbits, "Gb/s instead of MiB/s");
  command.add_flag("-F,--CPU-freq")->description("Has no effect")->group("As in perftest");
  OptionGroup{command, "Beyond perftest"}
    .value("--pattern", options.pattern, "PATTERN", "permutation (default above 2 hosts) or incast")
    .value("--seed", options.seed, "N", "For the permutation, the flows, the losses and ECN")
    .value("--loss", options.loss, "SHARE", "Cables lose this share of the packets, as in 1%")
    .value("--cores", options.cores, "N", "Share a sender's QPs among this many cores")
    .value("--sges", options.sges, "N", "Post each message in this many pieces")
    .value("--regions", options.regions, "N", "Messages take this many memory regions in turn")
    .value("--region-size", options.region_size, "BYTES", "And move through this much of each (default: 4096)")
    .flag("--no-blueflame", options.no_blueflame, "Run libmlx5 with MLX5_SHUT_UP_BF=1")
    .flag("--breakdown", options.breakdown, "Add the mean time in each stage")
    .flag("--json", options.json, "Print one JSON array, with an object for each size");
  OptionGroup{command, "For flows"}
    .value("--sizes", options.sizes, "NAME|FILE", "Draw -n flows from web_search (default) or a CDF file; or give one size with -s")
    .value("--scale", options.scale, "FACTOR", "Multiply the sizes, as by 1460 for a file that counts packets")
    .value("--load", options.load, "SHARE", "What they offer of the hosts' links (default: 30%)")
    .value("--file", options.flow_file, "FILE", "Listed flows: FROM TO SIZE [START [PRIORITY]] on each line")
    .value("--classes", options.classes, "LIST", "Split the figures at these sizes (default: 16K,128K,1M)");
  add_output(command, "--csv", options.csv, "Write each flow's times")->group("For flows");
}
// clang-format on

std::string first_perftest_option(const CLI::App& command) {
  for (const char* name :
       {"-I", "-c", "-q", "-t", "-r", "-l", "-Q", "-o", "-A", "-b", "-e", "--use-srq", "--cores",
        "--sges", "--regions", "--region-size", "--no-blueflame", "--breakdown"}) {
    if (command.count(name) != 0) return name;
  }
  return "";
}

}  // namespace

void add_perf_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<perf::Options>();
  CLI::App* command =
      app.add_subcommand("perf", "Run one of perftest's tests, or a workload, in simulated time");
  command
      ->add_option("TEST", options->test,
                   "write, send, read or atomic, with _lat or _bw; flows, all_to_all or all_reduce")
      ->required();
  add_hardware_options(*command, *options);
  add_test_options(*command, *options);
  command->footer(R"(Examples:
  hcasim perf write_lat -a --adapter connectx-3 --rate qdr
  hcasim perf read_bw --rate 100g --pcie 3.0x8 --report_gbits
  hcasim perf write_bw -n 100 --hosts 128 --pattern permutation --fabric fat-tree
  hcasim perf flows --hosts 8 --load 50% -n 100)");
  const auto recording = std::make_shared<RecordingOptions>();
  add_trace_options(*command, recording->traces);
  command->callback(
      [options, command, recording, blocks = add_cosimulation_options(*command), &status] {
        options->perftest_option = first_perftest_option(*command);
        BatchExtension checked_blocks = blocks;
        checked_blocks.observe = [&blocks](const Job& job, const RunSetting& setting) {
          Observers observers = blocks.observe(job, setting);
          observers.push_back(std::make_unique<IdleBlockCheck>(blocks));
          return observers;
        };
        status = perf::run_perf(*options, {record_runs(recording), checked_blocks});
      });
}

void add_accuracy_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<perf::AccuracyOptions>();
  CLI::App* command =
      app.add_subcommand("accuracy", "Compare the model with published measurements");
  command->add_option("FILE", options->files, "Measurements (default: all that are shipped)");
  command->add_flag("-v,--verbose", options->verbose, "Print every figure");
  add_output(*command, "--plot", options->plot, "Draw model against measurement, as SVG");
  command->add_flag("--refit", options->refit,
                    "Fit anew, and give each source's error when left out, and after its own fit");
  command->footer(R"(Example:
  hcasim accuracy -v --plot accuracy.svg

Exit status: 1 if an error is above the limit in its source's file.)");
  command->callback([options, &status] { status = perf::report_accuracy(*options); });
}

void add_fit_command(CLI::App& app) {
  const auto hardware = std::make_shared<perf::Options>();
  const auto logs = std::make_shared<std::vector<std::string>>();
  CLI::App* command = app.add_subcommand("fit", "Print a profile that is fitted to your machines");
  command->add_option("LOG", *logs, "All that perftest printed, for one or more tests")->required();
  add_hardware_options(*command, *hardware);
  command->get_option("--adapter")->required()->description("The profile to extend");
  command->footer(R"(Example:
  hcasim fit write_lat.log read_lat.log write_bw.log --adapter connectx-6 --rate edr > ours.yaml)");
  command->callback([hardware, logs] { perf::fit_host(*logs, *hardware); });
}

}  // namespace hcasim::runner
