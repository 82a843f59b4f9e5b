#include "runner/perf/platform.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "runner/config/idle_settings.hpp"
#include "runner/config/option_values.hpp"
#include "runner/config/profiles.hpp"

namespace hcasim::runner::perf {
namespace {

constexpr uint16_t kConnectX3 = 4099;
constexpr uint16_t kConnectX3Pro = 4103;

/// Mb/s of data on four lanes, after line encoding.
const Choices kInfinibandRates{"rate",
                               "",
                               {{"sdr", 8'000},
                                {"ddr", 16'000},
                                {"qdr", 32'000},
                                {"fdr10", 40'000},
                                {"fdr", 54'545},
                                {"edr", 100'000},
                                {"hdr100", 100'000},
                                {"hdr", 200'000},
                                {"ndr200", 200'000},
                                {"ndr", 400'000}}};

}  // namespace

const Choices kPatterns{
    "pattern", "", {{"permutation", Pattern::permutation}, {"incast", Pattern::incast}}};

void need(bool holds, std::string_view name, std::string_view message) {
  if (!holds) refuse(Place::in(std::string(name)), message);
}

void refuse_flow_options(const Options& options) {
  for (const auto& [name, value] : {std::pair{"--sizes", &options.sizes},
                                    {"--scale", &options.scale},
                                    {"--load", &options.load},
                                    {"--file", &options.flow_file},
                                    {"--classes", &options.classes},
                                    {"--csv", &options.csv}}) {
    need(value->empty(), name, "only the test 'flows' has this");
  }
}

Platform::Platform(const Options& options, uint32_t usual_hosts) {
  choose_hardware(options);
  hosts = read_option("--hosts", options.hosts, type::integer(1, kMaxHosts), usual_hosts);
  fabric = read_option("--fabric", options.fabric, type::choice(names::kFabrics),
                       hosts == 2 ? Topology::direct : Topology::one_switch);
  need(fabric != Topology::direct || hosts == 2, "--fabric", "a direct cable joins 2 hosts");
  seed = read_option("--seed", options.seed, type::integer(), seed);
  choose_mtu(options);
  warn_of_idle_settings(options.settings, profile, link, fabric);
}

void Platform::choose_hardware(const Options& options) {
  profile = load_profile({options.adapter, Place::in("--adapter")});
  Node changes{.kind = Node::Kind::map};
  double gbps = 0;
  char unit = 0;
  char more = 0;
  const bool in_gbps = std::sscanf(options.rate.c_str(), "%lf%c%c", &gbps, &unit, &more) == 2 &&
                       std::tolower(unit) == 'g';
  link = read_option("--link", options.link, type::choice(names::kLinks),
                     in_gbps ? LinkType::ethernet : LinkType::infiniband);
  if (!options.rate.empty()) {
    need(in_gbps || std::isdigit(options.rate.front()) == 0, "--rate",
         "expected a name such as edr, or Gb/s as in 100g");
    if (!in_gbps)
      gbps = read_option("--rate", options.rate, type::choice(kInfinibandRates), 0) / 1e3;
    need(in_gbps || link == LinkType::infiniband, "--rate", "on Ethernet, give Gb/s as in 100g");
    changes.set(link == LinkType::ethernet ? "link.ethernet_gbps" : "link.infiniband_gbps",
                option_value("--rate", fmt::format("{}", gbps)));
  }
  if (const std::string& slot = options.pcie; !slot.empty()) {
    const size_t cross = slot.find_first_of("xX");
    need(cross != std::string::npos && (cross == 1 || (cross == 3 && slot.substr(1, 2) == ".0")),
         "--pcie", "expected a generation and a width, as in 3.0x8");
    changes.set("pcie.generation", option_value("--pcie", slot.substr(0, 1)));
    changes.set("pcie.lanes", option_value("--pcie", slot.substr(cross + 1)));
  }
  for (const std::string& assignment : options.settings) {
    Setting setting = Setting::parse(assignment, "pcie.lanes=8");
    changes.set(setting.path, std::move(setting.value));
  }
  override_profile(profile, changes);
  if (!options.loss.empty())
    loss = type::real(0, 1).read_bounded_real(option_value("--loss", options.loss));
}

void Platform::choose_mtu(const Options& options) {
  const bool connectx3 = profile.part_id == kConnectX3 || profile.part_id == kConnectX3Pro;
  if (link == LinkType::ethernet || connectx3) {
    mtu = link == LinkType::ethernet ? IBV_MTU_1024 : IBV_MTU_2048;
  }
  mtu = read_option("-m", options.mtu, type::choice(names::kMtus), mtu);
  if (const uint32_t active = profile.link.active_mtu(link); mtu_bytes() > active) {
    mtu = static_cast<ibv_mtu>(ibv_mtu_of(active));
    if (!options.mtu.empty()) fmt::print(stderr, "hcasim: -m is now {}, the active MTU\n", active);
  }
}

Scenario Platform::bare_scenario(Place place) const {
  Scenario made{.name = "perf", .place = place, .link = link, .fabric = fabric, .seed = seed};
  made.host_count = hosts;
  if (loss != 0) made.faults.push_back({.place = place, .share = loss});
  return made;
}

std::string Platform::describe() const {
  return fmt::format("{:.4g} Gb/s link{}, PCIe {}.0 x{}, {} host{}, fabric: {}",
                     profile.link.gbps(link),
                     profile.link.cables.empty() ? "" : " but for link.cables",
                     profile.pcie.generation, profile.pcie.lanes, hosts, hosts == 1 ? "" : "s",
                     hosts == 1 ? "loopback" : names::kFabrics.name_of(raw(fabric)));
}

}  // namespace hcasim::runner::perf
