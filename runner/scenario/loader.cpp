#include "runner/scenario/loader.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "runner/config/profiles.hpp"
#include "runner/config/yaml.hpp"

namespace hcasim::runner {
namespace {

/// A profile's key needs no "profile." in front. Both have `link`, but only the profile's has
/// parts.
std::string full_path(const std::string& path) {
  const std::string first = path.substr(0, path.find('.'));
  const bool in_profile = profile_keys().find(first) != nullptr &&
                          (scenario_keys().find(first) == nullptr || first != path);
  return in_profile ? "profile." + path : path;
}

void apply(Node& document, const Setting& setting) {
  const std::string path = full_path(setting.path);
  // A misspelt variable would change nothing, in silence.
  if (constexpr std::string_view kVars = "vars."; path.starts_with(kVars)) {
    const std::string name = path.substr(kVars.size(), path.find('.', kVars.size()) - kVars.size());
    const Node none;
    const Node* vars = document.find("vars");
    find_entry(vars != nullptr ? *vars : none, "variable", {name, setting.value.place});
  }
  document.set(path, setting.value);
}

void substitute(Node& node, const Node& vars, size_t depth, ExpansionBudget& budget) {
  if (!node.is(Node::Kind::scalar) || node.quoted || !node.text.starts_with('$')) {
    for (Node& item : node.items) substitute(item, vars, depth + 1, budget);
    return;
  }
  Node value = find_entry(vars, "variable", {node.text.substr(1), node.place});
  budget.spend(value, depth, node.place);
  value.key = node.key;
  value.key_place = node.key_place;
  node = std::move(value);
}

/// A variable can use those before it.
void substitute_vars(Node& document) {
  ExpansionBudget budget;
  Node vars{.kind = Node::Kind::map};
  if (const Node* stated = document.find("vars")) {
    for (Node entry : named_entries(*stated)) {
      substitute(entry, vars, 1, budget);
      vars.items.push_back(std::move(entry));
    }
  }
  for (Node& entry : document.items) {
    if (entry.key != "vars" && entry.key != "sweep") substitute(entry, vars, 1, budget);
  }
}

void check_names(const Scenario& scenario, const Reading& reading) {
  std::map<std::string_view, std::set<std::string_view>> declared;
  const auto declare = [&](std::string_view what, const auto& specs) {
    for (const auto& spec : specs) declared[what].insert(spec.name);
  };
  declare("host", scenario.hosts);
  declare("CQ", scenario.cqs);
  declare("SRQ", scenario.srqs);
  for (const auto* what : {"QP", "QP or group"}) declare(what, scenario.qps);
  for (const auto* what : {"group", "QP or group"}) declare(what, scenario.groups);
  for (const auto* what : {"buffer", "buffer or window"}) declare(what, scenario.buffers);
  for (const auto* what : {"window", "buffer or window"}) declare(what, scenario.windows);
  declare("flow", scenario.flows);
  for (const auto& [what, ref] : reading.uses) {
    const auto& known = declared[what];
    if (!known.contains(ref.name)) {
      refuse(ref.place, unknown_name(what, ref.name, {known.begin(), known.end()}));
    }
  }
}

}  // namespace

Setting Setting::parse(const std::string& assignment) {
  const Place place = Place::in("--set " + assignment);
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0) {
    refuse(place, "expected KEY=VALUE, such as qps.a.mtu=4096");
  }
  return {assignment.substr(0, equals), parse_yaml_value(assignment.substr(equals + 1), place)};
}

std::vector<ScenarioSource> ScenarioSource::read(const std::filesystem::path& file,
                                                 const Settings& settings) {
  std::vector<Node> documents = read_yaml(file);
  if (documents.empty()) refuse(Place::in(file), "the file holds no scenario");
  std::vector<ScenarioSource> sources;
  for (Node& document : documents) {
    std::string name = file.stem();
    if (documents.size() > 1) name += fmt::format("-{}", sources.size() + 1);
    sources.push_back({std::move(document), name, settings});
  }
  return sources;
}

ScenarioSource::ScenarioSource(Node document, std::string name, const Settings& settings)
    : document_(std::move(document)), name_(std::move(name)) {
  if (!document_.is(Node::Kind::map)) {
    document_.refuse("a scenario is a map with keys such as 'qps' and 'steps'");
  }
  std::set<std::string> fixed;
  for (const Setting& setting : settings) {
    apply(document_, setting);
    fixed.insert(full_path(setting.path));
  }
  const Node* sweep = document_.find("sweep");
  if (sweep == nullptr) return;
  if (!sweep->is(Node::Kind::map)) sweep->refuse("expected lists by key, as in {seed: [1, 2]}");
  for (const Node& axis : sweep->items) {
    if (!axis.is(Node::Kind::list) || axis.items.empty()) axis.refuse("expected a list of values");
    if (!fixed.contains(full_path(axis.key))) axes_.push_back({axis.key, axis});
    if (points() > kMaxSweepPoints) {
      sweep->refuse(fmt::format("more than {} combinations", kMaxSweepPoints));
    }
  }
}

size_t ScenarioSource::points() const {
  size_t count = 1;
  for (const Setting& axis : axes_) count *= axis.value.items.size();
  return count;
}

Settings ScenarioSource::point(size_t index) const {
  Settings settings;
  size_t stride = points();
  for (const auto& [path, list] : axes_) {
    stride /= list.items.size();
    settings.push_back({path, list.items[index / stride % list.items.size()]});
  }
  return settings;
}

Scenario ScenarioSource::scenario(size_t point_index) const {
  Node document = document_;
  std::erase_if(document.items, [](const Node& entry) { return entry.key == "sweep"; });
  for (const Setting& setting : point(point_index)) apply(document, setting);
  substitute_vars(document);

  Scenario scenario{.name = name_, .place = document.place};
  Reading reading;
  scenario_keys().read(document, reading, &scenario);
  if (scenario.adapters.empty()) scenario.adapters.push_back({"connectx-5", document.place});
  // A run that is skipped never applies these.
  AdapterProfile unused;
  profile_keys().read(scenario.profile, reading, &unused);
  imply_setup(scenario);
  check_names(scenario, reading);
  return scenario;
}

AdapterProfile profile_for(const Scenario& scenario, AdapterProfile adapter) {
  override_profile(adapter, scenario.profile);
  return adapter;
}

}  // namespace hcasim::runner
