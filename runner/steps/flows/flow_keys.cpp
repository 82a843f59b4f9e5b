#include "runner/steps/flows/flow_steps.hpp"
#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

// clang-format off
template <class S>
Table with_transfer_keys(Keys<S>& keys) {
  using namespace type;
  return keys.key("qp", &S::qp, record(qp_attribute_keys), "Attributes of the QPs that the step makes, as in `{mtu: 4096, sl: 3}`")
    .key("name", &S::name, text(), "Report the figures as NAME_FIGURE, in `--json` and `--csv`")
    .key("within", &S::within, duration(), kWithinHelp)
    .key("expect", &S::expect, named_records(bounds_keys), "Bounds by figure, as in `{time_us: {max: 500}}`");
}

const Table& flows_keys() {
  using namespace type;
  using S = FlowsStep;
  static const Table table = with_transfer_keys(Keys<S>("flows", "Flows of RDMA writes, drawn at random or listed, each on a connection of its own.")
    .key("sizes", &S::sizes, text(), "Draw flows from this distribution: `web_search`, or a file")
    .key("size", &S::size, size(1, kLargestFlow), "Or draw flows that all have this size")
    .key("scale", &S::scale, kScaleType, "Multiplies each size that is drawn")
    .key("load", &S::load, kLoadType, "The payload that they offer, as a share of the senders' links or, if those are fewer, the receivers'")
    .key("count", &S::count, integer(1, kMostFlows), "How many are drawn")
    .key("from", &S::from, name_of("host"), "Their senders; by default all hosts")
    .key("to", &S::to, name_of("host"), "Their receivers; by default all hosts")
    .key("list", &S::list, record(listed_flow_keys), "Flows that run beside any that are drawn")
    .key("file", &S::file, text(), "A file of such flows")
    .key("classes", &S::classes, size(1, kLargestFlow), "The sizes at which the figures are split; by default 16KiB, 128KiB and 1MiB"));
  return table;
}

template <class S>
Table table_of_collective(std::string_view name, std::string_view help, std::string_view size_help) {
  return with_transfer_keys(Keys<S>(name, help).shorthand("size")
    .key("size", &S::size, type::size(1, kLargestFlow), size_help)
    .key("hosts", &S::hosts, type::name_of("host"), "Those that take part, in order; by default all"));
}

const Table& all_to_all_keys() {
  static const Table table = table_of_collective<AllToAllStep>("all_to_all", "Each host writes to all others at once.", "Bytes from each host to each other");
  return table;
}

const Table& all_reduce_keys() {
  static const Table table = table_of_collective<AllReduceStep>("all_reduce", "The traffic of a ring all-reduce. The sums take no time.", "Bytes of the vector");
  return table;
}
// clang-format on

}  // namespace

void add_flow_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<FlowsStep>(flows_keys));
  kinds.push_back(step_kind<AllToAllStep>(all_to_all_keys));
  kinds.push_back(step_kind<AllReduceStep>(all_reduce_keys));
}

}  // namespace hcasim::runner
