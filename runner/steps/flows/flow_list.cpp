#include "runner/steps/flows/flow_list.hpp"

#include <fmt/core.h>

#include "runner/config/scalars.hpp"
#include "runner/steps/flows/columns.hpp"
#include "runner/steps/flows/size_distribution.hpp"

namespace hcasim::runner {
namespace {

ListedFlow flow_of(std::span<Node> cells) {
  using Keys = std::vector<std::string_view>;
  static const Keys own{"from", "to", "size", "at", "priority"};
  // As the ns-3 RDMA models write it. The fourth is a UDP port.
  static const Keys ns3{"from", "to", "priority", "", "size", "at"};
  const Place place = cells.front().place;
  if (cells.size() < 3 || cells.size() > ns3.size()) {
    refuse(place, "expected FROM TO SIZE, and perhaps START and PRIORITY, as in '0 1 64KiB 10us'");
  }
  const Keys& keys = cells.size() == ns3.size() ? ns3 : own;
  Node entries{.kind = Node::Kind::map, .place = place};
  for (size_t column = 0; column < cells.size(); ++column) {
    if (keys[column].empty()) continue;
    Node& entry = entries.items.emplace_back(std::move(cells[column]));
    entry.key = keys[column];
    if (entry.key == "at" && !entry.text.ends_with('s')) {
      // Files give seconds with any number of digits.
      const double seconds =
          type::real(0, static_cast<double>(type::kLongestTime) / kSecond).read_bounded_real(entry);
      entry.text = fmt::format("{:.0f}ps", seconds * kSecond);
    }
  }
  ListedFlow flow{.place = place};
  Reading reading;
  listed_flow_keys().read(entries, reading, &flow);
  return flow;
}

}  // namespace

// clang-format off
const Table& listed_flow_keys() {
  using S = ListedFlow;
  static const Table table = Keys<S>("listed flow", "Bytes that one host writes to another.")
    .required("from", &S::from, type::text(), "A host: its name, or its number from 0")
    .required("to", &S::to, type::text(), "The same")
    .required("size", &S::size, type::size(1, kLargestFlow), "Its bytes")
    .key("at", &S::at, type::duration(), "When it starts, from the start of the step")
    .key("priority", &S::priority, type::integer(0, 7), "Sets its SL, and the top three bits of its traffic class");
  return table;
}
// clang-format on

FlowFile FlowFile::read(const Node& path) {
  FlowFile file;
  std::optional<Node> count;
  const Place place = read_columns(path, [&](std::span<Node> cells) {
    if (cells.size() == 1 && file.flows.empty() && !count) {
      count = cells.front();
      return;
    }
    if (file.flows.size() == kMostFlows) {
      refuse(cells.front().place, fmt::format("more than {} flows", kMostFlows));
    }
    file.flows.push_back(flow_of(cells));
  });
  if (file.flows.empty()) refuse(place, "it has no flows; give lines such as '0 1 64KiB 10us'");
  if (count && read_integer(*count) != file.flows.size()) {
    refuse(count->place, fmt::format("this line counts {} flows, but {} follow; mend or delete it",
                                     count->text, file.flows.size()));
  }
  return file;
}

}  // namespace hcasim::runner
