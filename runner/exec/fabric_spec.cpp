#include "runner/exec/fabric_spec.hpp"

#include <fmt/core.h>

#include "runner/config/idle_settings.hpp"
#include "runner/config/option_values.hpp"
#include "runner/config/profiles.hpp"
#include "runner/config/verbs_names.hpp"
#include "runner/config/yaml.hpp"
#include "runner/faults/host_faults.hpp"

namespace hcasim::runner {
namespace {

/// Each has some hundred files in the stand-in for /sys.
constexpr NodeId kMostHosts = 256;
/// Addresses in this network serve for a program's TCP connections too.
constexpr uint8_t kLoopbackNetwork = 127;

std::vector<FaultSpec> read_fault_file(const std::string& file) {
  std::vector<FaultSpec> all;
  for (const Node& document : read_yaml(file)) {
    const std::vector<FaultSpec> faults = read_fault_document(document);
    all.insert(all.end(), faults.begin(), faults.end());
  }
  if (all.empty()) refuse(Place::in(file), "the file holds no fault");
  return all;
}

void apply_settings(const ExecOptions& options, TestbedSpec& testbed) {
  Node changes{.kind = Node::Kind::map, .place = Place::in("--set")};
  for (const std::string& assignment : options.settings) {
    Setting setting = Setting::parse(assignment, "fabric=fat_tree or pcie.lanes=8");
    if (setting.path == "fabric") {
      testbed.topology = static_cast<Topology>(names::kFabrics.read(setting.value));
    } else {
      changes.set(setting.path, std::move(setting.value));
    }
  }
  if (const Node* key = changes.find("host"); key != nullptr && !options.simulated_time)
    refuse(key->place,
           "the 'host' keys time a program's posts and polls only with '--time simulated'");
  if (const Node* key = changes.find("queue_checks"))
    refuse(key->place, "a program's queues are always checked");
  override_profile(testbed.profile, changes);
}

}  // namespace

std::string_view link_name(LinkType link) { return names::kLinks.name_of(raw(link)); }

std::vector<FaultSpec> read_fault_document(const Node& document) {
  const Node* list = document.is(Node::Kind::map) ? document.find("faults") : nullptr;
  if (list != nullptr && document.items.size() != 1)
    refuse(document.place, "a file of faults has no key beside 'faults'");
  return read_faults(list != nullptr ? *list : document);
}

FabricSpec::FabricSpec(const ExecOptions& options) {
  // These words choose the topology for `perf`.
  if (!options.hosts.empty() && std::ranges::any_of(names::kFabrics.all, [&](const Choice& kind) {
        return same_name(kind.name, options.fabric);
      })) {
    refuse(Place::in("--fabric"),
           fmt::format(
               "this names a fabric that commands share; for the topology, write '--set fabric={}'",
               options.fabric));
  }
  testbed.profile = load_profile(
      {options.adapter.empty() ? "connectx-5" : options.adapter, Place::in("--adapter")});
  apply_settings(options, testbed);
  testbed.link = read_option("--link", options.link, type::choice(names::kLinks), testbed.link);
  testbed.ipv4_network = kLoopbackNetwork;
  testbed.jitter = options.jitter;
  testbed.seed = options.seed;
  const auto hosts = read_option<NodeId>("--hosts", options.hosts, type::integer(1, kMostHosts), 2);
  if (testbed.topology == Topology::direct && hosts != 2)
    refuse(Place::in("--hosts"), "a direct cable joins 2 hosts; leave out '--set fabric=direct'");
  for (NodeId host = 0; host < hosts; ++host)
    testbed.hosts.push_back({.name = fmt::format("{}_{}", testbed.profile.family->name, host)});
  warn_of_idle_settings(options.settings, testbed.profile, testbed.link, testbed.topology);
  if (!options.faults.empty()) faults = aim(read_fault_file(options.faults));
}

std::vector<FabricSpec::Fault> FabricSpec::aim(const std::vector<FaultSpec>& specs) const {
  std::vector<Fault> aimed;
  for (const FaultSpec& fault : specs) {
    check_command(fault, *testbed.profile.family);
    aimed.push_back({fault, target_of(fault, testbed.hosts)});
  }
  return aimed;
}

}  // namespace hcasim::runner
