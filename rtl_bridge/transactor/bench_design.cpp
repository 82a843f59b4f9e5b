#include "rtl_bridge/transactor/bench_design.hpp"

#include <sys/stat.h>

#include <charconv>

#include "rtl_bridge/errors.hpp"
#include "rtl_bridge/transactor/transactor.hpp"

namespace hcasim::rtl::bench {
namespace {

/// Faster than the adapters' clocks, so that the transactor's own cycles add little time.
constexpr double kTransactorMhz = 1000;

/// Block passes all else on to the stand-in.
constexpr abi::Module kNothingVerilated{
    .create = [](const abi::Settings*) -> abi::Instance* { return nullptr; },
    .finish = [](abi::Instance*, uint64_t) -> const char* { return nullptr; }};

constexpr const char* kKeys =
    "a bench has its own design, so it takes no files, and only the keys host, lockstep, features, "
    "clock, far_end and stall_cycles";

bool is_wired_by_hand(const Choice& choice) {
  const Choice plain;
  return !choice.other_clocks.empty() || !choice.ties.empty() || choice.ties_the_rest ||
         choice.clock_port != plain.clock_port || choice.resets.size() != 1 ||
         choice.resets.front().port != plain.resets.front().port ||
         choice.resets.front().active_high || choice.reset_cycles != plain.reset_cycles ||
         choice.power_up != plain.power_up;
}

/// It is the transactor's one parameter.
uint16_t read_features(std::string_view option) {
  constexpr std::string_view kParameter = "-Gfeatures=";
  if (!option.starts_with(kParameter)) throw Refusal(kKeys);
  option.remove_prefix(kParameter.size());
  const int base = option.starts_with("0x") ? 16 : 10;
  if (base == 16) option.remove_prefix(2);
  uint16_t features = 0;
  const auto [end, error] = std::from_chars(option.begin(), option.end(), features, base);
  if (error != std::errc{} || end != option.end())
    throw Refusal("features= is a number of 16 bits, such as 0x7");
  return features;
}

}  // namespace

Design bench_design(Choice choice) {
  const auto remote = std::make_shared<Remote>(*choice.bench_socket);
  if (struct stat status{}; fstat(remote->socket, &status) != 0 || !S_ISSOCK(status.st_mode))
    throw Refusal("bench_socket= is for hcasim_open, which starts this command by itself");
  // Their blocks master an AXI4 port, for which there are no transactions.
  if (choice.slot == Slot::send_queue || choice.slot == Slot::peer) {
    throw Refusal(
        "a bench can play only port, doorbell and cqe_writer; give this slot's design to --rtl");
  }
  if (!choice.files.empty() || !choice.top.empty() || !choice.plusargs.empty() ||
      is_wired_by_hand(choice))
    throw Refusal(kKeys);
  if (choice.hosts.size() > 1) throw Refusal("a bench is the block of one host; give one host=");
  for (const std::string& option : choice.build_options) remote->features = read_features(option);
  remote->in_order = choice.slot == Slot::cqe_writer;
  choice.shipped = "the bench";
  choice.clock_mhz = choice.clock_mhz.value_or(kTransactorMhz);
  return {std::move(choice), &kNothingVerilated,
          [remote] { return std::make_unique<Transactor>(remote); }};
}

void tell_verdict(const Design& design, int exit_status) {
  if (design.choice.bench_socket) send_message(*design.choice.bench_socket, End{exit_status});
}

}  // namespace hcasim::rtl::bench
