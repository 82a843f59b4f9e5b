#include "runner/exec/fabric_spec.hpp"

#include <fmt/core.h>

#include "runner/config/profiles.hpp"
#include "runner/config/yaml.hpp"
#include "runner/scenario/verbs_names.hpp"

namespace hcasim::runner {
namespace {

constexpr NodeId kAdapters = 2;
/// Addresses in this network serve for a program's TCP connections too.
constexpr uint8_t kLoopbackNetwork = 127;

/// A list of faults, by itself or under `faults` as in a scenario.
std::vector<FaultSpec> read_faults(const std::string& file) {
  std::vector<FaultSpec> all;
  for (const Node& document : read_yaml(file)) {
    const Node* list = document.is(Node::Kind::map) ? document.find("faults") : nullptr;
    if (list != nullptr && document.items.size() != 1)
      refuse(document.place, "a file of faults has no key beside 'faults'");
    std::vector<FaultSpec> faults;
    Reading reading;
    Codec<std::vector<FaultSpec>>::read({.name = "faults", .type = type::record(fault_keys)},
                                        list != nullptr ? *list : document, reading, faults);
    all.insert(all.end(), faults.begin(), faults.end());
  }
  return all;
}

FaultInjector::Target target_of(const FaultSpec& fault, const std::vector<HostSpec>& hosts) {
  if (fault.qp)
    refuse(fault.qp.place, "qp: a program's QPs have no names; name the adapter with 'host'");
  if (!fault.host) {
    if (!fault.hits_packets())
      refuse(fault.place, "the fault needs a 'host': " + hosts[0].name + " or " + hosts[1].name);
    return {};
  }
  const auto host = std::ranges::find(hosts, fault.host.name, &HostSpec::name);
  if (host == hosts.end()) {
    refuse(fault.host.place, fmt::format("host: the adapters are {} and {}, not '{}'",
                                         hosts[0].name, hosts[1].name, fault.host.name));
  }
  return {.host = static_cast<NodeId>(host - hosts.begin())};
}

}  // namespace

std::string_view link_name(LinkType link) { return names::kLinks.name_of(raw(link)); }

FabricSpec::FabricSpec(const ExecOptions& options) {
  testbed.profile = load_profile(
      {options.adapter.empty() ? "connectx-5" : options.adapter, Place::in("--adapter")});
  if (!options.link.empty()) {
    testbed.link = static_cast<LinkType>(names::kLinks.read(
        {.kind = Node::Kind::scalar, .place = Place::in("--link"), .text = options.link}));
  }
  testbed.ipv4_network = kLoopbackNetwork;
  for (NodeId host = 0; host < kAdapters; ++host)
    testbed.hosts.push_back({.name = fmt::format("{}_{}", testbed.profile.family->name, host)});
  if (options.faults.empty()) return;
  for (const FaultSpec& fault : read_faults(options.faults))
    faults.push_back({fault, target_of(fault, testbed.hosts)});
}

}  // namespace hcasim::runner
