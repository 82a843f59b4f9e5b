#include <CLI/CLI.hpp>

#include "runner/cli/commands.hpp"
#include "runner/cli/options.hpp"
#include "runner/cli/plugins.hpp"
#include "runner/cli/rtl_options.hpp"
#include "runner/cli/stack_text.hpp"
#include "runner/cli/trace_options.hpp"
#include "runner/exec/exec.hpp"
#include "runner/exec/golden.hpp"
#include "runner/input_error.hpp"
#include "runner/vm/vm.hpp"

namespace hcasim::runner {
namespace {

/// CLI11 takes words such as "[a,b]" and "{}" for lists, so they are taken as they were typed.
std::vector<std::string> as_typed(const CLI::App& command, const CLI::Option* last_words,
                                  std::span<char* const> arguments) {
  const auto typed = arguments.last(std::ranges::count(command.parse_order(), last_words));
  return {typed.begin(), typed.end()};
}

void add_settings_option(CLI::App& command, ExecOptions& options) {
  command.add_option("--set", options.settings, "Change a key of the profile, or 'fabric'")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_plugin_option(command);
}

void add_fault_and_recording_options(CLI::App& command, ExecOptions& options) {
  add_text(command, "--faults", "FILE", options.faults,
           "Inject these, written as a scenario's faults are");
  command.add_option("--seed", options.seed, "Seed the faults, jitter and back-pressure")
      ->type_name("N");
  add_jitter_flag(command, options.jitter);
  add_trace_options(command, options.traces);
  add_rtl_options(command, options.rtl);
}

}  // namespace

void add_exec_command(CLI::App& app, std::span<char* const> arguments, int& status) {
  const auto options = std::make_shared<ExecOptions>();
  CLI::App* command = app.add_subcommand("exec", "Run a verbs program on simulated adapters");
  const CLI::Option* words =
      command->add_option("COMMAND", options->command, "The program and its arguments")->required();
  const std::array<const CLI::Option*, 5> for_any_member{
      words,
      add_text(*command, "--adapter", "NAME|FILE", options->adapter,
               "Of all hosts (default: connectx-5)"),
      add_text(*command, "--link", "LINK", options->link, "infiniband (the default) or ethernet"),
      add_text(*command, "--fabric", "NAME", options->fabric,
               "Share the adapters with commands that give this name"),
      command->add_flag("-q,--quiet", options->quiet,
                        "Do not give the reasons for errors and drops")};
  const CLI::Option* time =
      command
          ->add_option_function<std::string>(
              "--time",
              [options](const std::string& kind) { options->simulated_time = kind == "simulated"; },
              "The programs' clocks: wall (the default) or simulated")
          ->check(CLI::IsMember({"wall", "simulated"}).description(""))
          ->type_name("KIND");
  command->add_flag("--charge-computing", options->charge_computing,
                    "Let the programs' CPU time pass as simulated time");
  add_text(*command, "--hosts", "N", options->hosts, "Each has one adapter (default: 2)");
  add_settings_option(*command, *options);
  command->add_flag_callback(
      "--check", [options] { options->describe_stack = describe_stack; },
      "Find bugs in the programs' use of memory, and fail on any");
  add_fault_and_recording_options(*command, *options);
  add_golden_options(*command, options->golden);
  command->positionals_at_end();
  command->footer(R"(Examples:
  hcasim exec -- ibv_devinfo
  hcasim exec -- sh -c 'ibv_rc_pingpong -d mlx5_0 & sleep 1; ibv_rc_pingpong -d mlx5_1 localhost'
  hcasim exec --fabric lab --link ethernet --pcap lab.pcap -- rping -s -a 127.0.0.1
  hcasim exec --hosts 16 --set fabric=fat_tree -- hcasim on 9 -- ibv_devinfo
  hcasim exec --time simulated -- sh -c 'ib_send_lat & sleep 1; ib_send_lat -d mlx5_1 localhost'

Times that a program measures are the adapter's only with '--time simulated', which '--golden' and
'--jitter' imply. The exit status is the command's.)");
  command->callback([=, &status] {
    for (const CLI::Option* option : command->parse_order()) {
      if (std::ranges::count(for_any_member, option) == 0)
        options->founding_option = option->get_name();
    }
    // Neither is of much use in a run that does not repeat.
    if (time->count() == 0)
      options->simulated_time = options->jitter || !options->golden.path.empty();
    options->command = as_typed(*command, words, arguments);
    status = options->golden.path.empty() ? run_exec(*options) : run_against_golden(*options);
  });
}

void add_on_command(CLI::App& app, std::span<char* const> arguments) {
  const auto host = std::make_shared<std::string>();
  const auto parsed = std::make_shared<std::vector<std::string>>();
  CLI::App* command = app.add_subcommand("on", "Inside exec, run a command on one host");
  command->add_option("HOST", *host, "Its number, its adapter's name, or auto: by the MPI rank")
      ->required();
  const CLI::Option* words =
      command->add_option("COMMAND", *parsed, "The program and its arguments")->required();
  command->positionals_at_end();
  command->footer(R"(Example:
  hcasim exec -- sh -c 'hcasim on 0 -- rping -s -C 3 & hcasim on 1 -- rping -c -C 3 -a 127.0.0.1'

The command sees only that host's adapter, as mlx5_0 or mlx4_0. HCASIM_HOST and HCASIM_ADDRESS hold
the host's number and IP address.)");
  command->callback([command, words, arguments, host, parsed] {
    std::vector<std::string> typed = as_typed(*command, words, arguments);
    if (typed.front() == "--") typed.erase(typed.begin());
    if (typed.empty()) throw InputError("on: expected a command after '--'");
    run_on_host(*host, typed);
  });
}

void add_vm_command(CLI::App& app, std::span<char* const> arguments, int& status) {
  const auto options = std::make_shared<VmOptions>();
  ExecOptions& fabric = options->fabric;
  CLI::App* command = app.add_subcommand("vm", "Run a command in a guest, on Linux's own drivers");
  const CLI::Option* words = command->add_option(
      "COMMAND", fabric.command, "The program and its arguments (default: a shell)");
  add_text(*command, "--adapter", "NAME|FILE", fabric.adapter, "Of both (default: connectx-5)");
  add_text(*command, "--link", "LINK", fabric.link, "infiniband (the default) or ethernet");
  const std::array for_own_guest{
      add_text(*command, "--kernel", "FILE|DIR", options->kernel,
               "An image or a tree (default: the newest in /boot)"),
      add_text(*command, "--append", "WORDS", options->append, "Add to the kernel's command line"),
      add_output(*command, "--kernel-log", options->kernel_log,
                 "Write the kernel's warnings and errors"),
      add_text(*command, "--accel", "kvm|tcg", options->accelerator,
               "QEMU's accelerator (default: KVM if it works)"),
      add_text(*command, "--timeout", "TIME", options->timeout,
               "Fail if the guest runs longer, such as 90s"),
      command->add_flag("--bare", options->bare, "Load no driver for the adapters")};
  add_text(*command, "--memory", "SIZE", options->memory, "The guest's (default: 2GiB)");
  command->add_flag("--nic", options->nic, "Plug a virtio NIC into the Ethernet switch too");
  CLI::Option* attach = command->add_flag("--attach", options->attach,
                                          "COMMAND is your own QEMU: add the adapters to it");
  for (CLI::Option* option : for_own_guest) attach->excludes(option);
  command->add_flag("-q,--quiet", fabric.quiet, "Do not give the reasons for errors and drops");
  add_settings_option(*command, fabric);
  add_fault_and_recording_options(*command, fabric);
  command->positionals_at_end();
  command->footer(R"(Examples:
  hcasim vm -- ibv_devinfo
  hcasim vm --link ethernet -- sh -c 'rping -s -C 3 & sleep 2; rping -c -v -C 3 -a 10.0.0.2'
  hcasim vm --kernel ~/linux
The guest has two adapters, at 10.0.0.1 and 10.0.0.2. It sees this machine's files, and keeps only
what it writes under the current folder. The exit status is the command's, or 125 if the guest fails.)");
  command->callback([=, &status] {
    options->fabric.command = as_typed(*command, words, arguments);
    status = run_vm(*options);
  });
}

void add_inject_command(CLI::App& app) {
  const auto fault = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand("inject", "Inside exec or vm, start a fault now");
  command->add_option("FAULT", *fault, "One or a list, written as a scenario's faults are")
      ->required();
  command->footer(R"(Example:
  hcasim exec -- sh -c 'hcasim inject "link_down: {host: 1}"; ibv_devinfo'

The fault is in force when this returns. Its 'after' counts from now.)");
  command->callback([fault] { inject_fault(*fault); });
}

}  // namespace hcasim::runner
