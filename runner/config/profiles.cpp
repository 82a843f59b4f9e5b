#include "runner/config/profiles.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runner/config/yaml.hpp"

namespace hcasim::runner {
namespace {

namespace fs = std::filesystem;

constexpr int kLongestChain = 16;

/// So that "ConnectX-5", "connectx_5" and "connectx5" are the same.
std::string letters_of(std::string_view name) {
  std::string letters = fold_name(name);
  std::erase(letters, '_');
  return letters;
}

fs::path find_profile(const Ref& adapter, const fs::path& folder) {
  const fs::path path(adapter.name);
  if (path.has_parent_path() || has_yaml_extension(path)) {
    if (std::error_code absent; fs::exists(folder / path, absent)) return folder / path;
    refuse(adapter.place, fmt::format("there is no profile at '{}'", (folder / path).string()));
  }
  const std::vector<std::string> shipped = shipped_adapters();
  if (shipped.empty()) {
    refuse(adapter.place, fmt::format("there are no profiles in '{}'; a copy of hcasim needs the "
                                      "folder 'share' beside its 'bin'",
                                      (data_folder() / "adapters").string()));
  }
  const auto found = std::ranges::find(shipped, letters_of(adapter.name), letters_of);
  if (found == shipped.end()) {
    refuse(adapter.place, unknown_name("adapter", adapter.name, {shipped.begin(), shipped.end()}));
  }
  return data_folder() / "adapters" / (*found + ".yaml");
}

/// What no single key's range can rule out.
void check(const AdapterProfile& profile, Place place) {
  const auto need = [&](bool stated, std::string_view key) {
    if (stated) return;
    refuse(place, fmt::format("'{}' is missing; state it, or add 'extends: connectx-5'", key));
  };
  need(profile.family != nullptr, "family");
  need(profile.core_clock_mhz > 0, "core_clock_mhz");
  need(profile.link.infiniband_gbps > 0, "link.infiniband_gbps");
  need(profile.link.ethernet_gbps > 0, "link.ethernet_gbps");
  check_link(profile, place);
  if (profile.cqe_size < profile.family->cqe.size) {
    refuse(place, fmt::format("cqe_size: a CQE of {} has at least {} bytes", profile.family->name,
                              profile.family->cqe.size));
  }
}

AdapterProfile load(const Ref& adapter, const fs::path& folder, int depth) {
  if (depth == kLongestChain) {
    refuse(adapter.place,
           fmt::format("more than {} profiles extend each other, or do so in a circle",
                       kLongestChain));
  }
  const fs::path file = find_profile(adapter, folder);
  std::vector<Node> documents = read_yaml(file);
  if (documents.empty()) refuse(Place::in(file), "the file holds no profile");
  if (documents.size() > 1) refuse(documents[1].place, "a profile is one YAML document");
  Node& keys = documents.front();

  AdapterProfile profile;
  if (const Node* extends = keys.find("extends")) {
    const Ref base{extends->scalar("a profile"), extends->place};
    std::erase_if(keys.items, [](const Node& entry) { return entry.key == "extends"; });
    // First, so that a chain never holds several large files.
    check_profile_keys(keys);
    profile = load(base, file.parent_path(), depth + 1);
  }
  profile.name = file.stem();
  override_profile(profile, keys);
  return profile;
}

}  // namespace

std::vector<std::string> shipped_adapters() {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& file :
       fs::directory_iterator(data_folder() / "adapters", absent)) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

AdapterProfile load_profile(const Ref& adapter, const fs::path& folder) {
  return load(adapter, folder, 0);
}

void override_profile(AdapterProfile& profile, const Node& keys) {
  Reading reading;
  profile_keys().read(keys, reading, &profile);
  check(profile, keys.place);
}

void check_profile_keys(const Node& keys) {
  Reading reading;
  AdapterProfile unused;
  profile_keys().read(keys, reading, &unused);
}

const Choices& family_names() {
  static const Choices names = [] {
    Choices choices{"family"};
    for (const Family* family : families()) {
      choices.all.emplace_back(family->name, choices.all.size());
    }
    return choices;
  }();
  return names;
}

void Codec<const Family*>::read(const Key&, const Node& node, Reading&, const Family*& out) {
  out = families().at(family_names().read(node));
}

}  // namespace hcasim::runner
