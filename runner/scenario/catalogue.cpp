#include "runner/scenario/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "runner/config/profiles.hpp"

namespace hcasim::runner {

std::string adapter_list() {
  constexpr std::string_view kRow = "{:<12}{:<8}{:<6}{:>10}{:>10}  {:<8}{}\n";
  std::string list =
      fmt::format(kRow, "adapter", "family", "part", "InfiniBand", "Ethernet", "PCIe", "RoCE");
  for (const std::string& name : shipped_adapters()) {
    const AdapterProfile profile = load_profile({name});
    list += fmt::format(kRow, name, profile.family->name, profile.part_id,
                        fmt::format("{:.3g} Gb/s", profile.link.infiniband_gbps),
                        fmt::format("{:.3g} Gb/s", profile.link.ethernet_gbps),
                        fmt::format("{}.0x{}", profile.pcie.generation, profile.pcie.lanes),
                        profile.roce_v2 ? "v1, v2" : "v1");
  }
  return list;
}

std::filesystem::path scenario_folder() { return data_folder() / "scenarios"; }

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(scenario_folder() / "examples")) {
    names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::string example_list() {
  std::string list;
  for (const std::string& name : example_names()) {
    const std::string text = example_text(name);
    const size_t start = text.find_first_not_of("# ");
    list += fmt::format("{:<17} {}\n", name, text.substr(start, text.find('\n') - start));
  }
  return list;
}

std::string example_text(const std::string& name) {
  const std::filesystem::path file = std::filesystem::path(name).replace_extension(".yaml");
  std::ifstream stream(scenario_folder() / "examples" / file);
  if (!stream) {
    const std::vector<std::string> known = example_names();
    refuse(Place::in("example"), unknown_name("example", name, {known.begin(), known.end()}));
  }
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace hcasim::runner
