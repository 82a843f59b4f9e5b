#include "runner/perf/flow_plan.hpp"

#include <fmt/core.h>

#include <sstream>

#include "runner/config/option_values.hpp"

namespace hcasim::runner::perf {
namespace {

constexpr uint64_t kSmallestCollective = 8;
constexpr uint64_t kLargestCollective = 8 << 20;

FlowsStep step_with_file(const Options& options) {
  FlowsStep step;
  step.place = Place::in(options.test);
  if (!options.flow_file.empty())
    step.file = FlowFile::read(option_value("--file", options.flow_file));
  return step;
}

/// Enough for the highest number in the file.
uint32_t hosts_for(const FlowFile& file) {
  uint64_t highest = 1;
  for (const ListedFlow& flow : file.flows) {
    for (const std::string* host : {&flow.from, &flow.to}) {
      const size_t digits = host->starts_with("host") ? 4 : 0;
      // A wrong number is refused later, with its line.
      if (const uint64_t number = std::strtoull(host->c_str() + digits, nullptr, 10);
          number < kMaxHosts)
        highest = std::max(highest, number);
    }
  }
  return highest + 1;
}

double read_real_option(const char* option, const std::string& text, const Type& type,
                        double usual) {
  return text.empty() ? usual : type.read_bounded_real(option_value(option, text));
}

template <class S>
std::shared_ptr<TransferStep> collective_of(uint64_t size) {
  auto step = std::make_shared<S>();
  step->size = size;
  return step;
}

}  // namespace

std::optional<FlowPlan::Kind> FlowPlan::kind_of(std::string_view test) {
  if (same_name(test, "flows")) return Kind::flows;
  if (same_name(test, "all_to_all")) return Kind::all_to_all;
  if (same_name(test, "all_reduce")) return Kind::all_reduce;
  return std::nullopt;
}

FlowPlan::FlowPlan(const Options& options, Kind test_kind)
    : kind(test_kind), flows(step_with_file(options)), platform(options, hosts_for(flows.file)) {
  need(options.perftest_option.empty(), options.perftest_option, "only perftest's tests have this");
  need(platform.hosts > 1, "--hosts", "this test needs at least 2");
  if (kind == Kind::flows) {
    choose_flows(options);
  } else {
    choose_sizes(options);
  }
}

void FlowPlan::choose_flows(const Options& options) {
  need(!options.all_sizes, "-a", "flows take their sizes from --sizes, -s or --file");
  need(options.size.empty() || options.sizes.empty(), "-s", "give either this or --sizes");
  if (!options.size.empty()) {
    flows.size = read_option("-s", options.size, type::size(1, kLargestFlow), uint64_t{0});
  } else if (!options.sizes.empty() || flows.file.flows.empty()) {
    flows.sizes = SizeDistribution::read(
        option_value("--sizes", options.sizes.empty() ? "web_search" : options.sizes));
  } else {
    for (const auto& [name, value] : {std::pair{"--load", &options.load},
                                      {"--scale", &options.scale},
                                      {"-n", &options.iterations},
                                      {"--pattern", &options.pattern}}) {
      need(value->empty(), name, "this is for drawn flows; add --sizes or -s to have those too");
    }
  }
  flows.scale = read_real_option("--scale", options.scale, kScaleType, flows.scale);
  flows.load = read_real_option("--load", options.load, kLoadType, flows.load);
  flows.count = read_option("-n", options.iterations, type::integer(1, kMostFlows), flows.count);
  if (!options.pattern.empty()) {
    need(kPatterns.read(option_value("--pattern", options.pattern)) == raw(Pattern::incast),
         "--pattern", "flows go between random hosts, or with 'incast' to the first");
    flows.to = {{"host0", flows.place}};
  }
  if (!options.classes.empty()) flows.classes.clear();
  std::istringstream classes(options.classes);
  for (std::string limit; std::getline(classes, limit, ',');) {
    flows.classes.push_back(
        type::size(1, kLargestFlow).read_number(option_value("--classes", limit)));
  }
  flows.lists_flows = !options.csv.empty();
  flows.check();
}

void FlowPlan::choose_sizes(const Options& options) {
  refuse_flow_options(options);
  need(options.iterations.empty(), "-n", "a collective runs once; repeat it in a scenario");
  need(options.pattern.empty(), "--pattern", "a collective has its own");
  sizes = {
      read_option("-s", options.size, type::size(1, kLargestFlow), CollectiveStep::kUsualSize)};
  if (!options.all_sizes) return;
  sizes.clear();
  for (uint64_t size = kSmallestCollective; size <= kLargestCollective; size *= 2)
    sizes.push_back(size);
}

Scenario FlowPlan::scenario(uint64_t size) const {
  const std::shared_ptr<TransferStep> step =
      kind == Kind::flows        ? std::make_shared<FlowsStep>(flows)
      : kind == Kind::all_to_all ? collective_of<AllToAllStep>(size)
                                 : collective_of<AllReduceStep>(size);
  step->place = flows.place;
  step->qp.mtu = platform.mtu;
  Scenario made = platform.bare_scenario(flows.place);
  made.steps.push_back(step);
  imply_setup(made);
  return made;
}

}  // namespace hcasim::runner::perf
