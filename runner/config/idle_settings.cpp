#include "runner/config/idle_settings.hpp"

#include <fmt/core.h>

namespace hcasim::runner {

void warn_of_idle_settings(const std::vector<std::string>& settings, const AdapterProfile& profile,
                           LinkType link, Topology topology) {
  struct Need {
    std::vector<std::string_view> prefixes;
    bool is_met;
    std::string_view what;
  };
  const LinkProfile& wire = profile.link;
  const bool is_tree = topology == Topology::leaf_spine || topology == Topology::fat_tree;
  const bool shares = wire.shared_buffer(link) != 0;
  const std::vector<Need> needs{
      {{"link.ecn", "congestion.", "link.headroom", "link.lossy", "link.shared_buffer",
        "link.trust", "link.resume_offset", "link.pfc"},
       link == LinkType::ethernet,
       "--link ethernet"},
      {{"link.ecn", "link.shared_buffer", "link.switch_buffer", "link.store_and_forward"},
       topology != Topology::direct,
       "a fabric with a switch"},
      {{"link.ecn", "congestion."}, profile.roce_v2, "an adapter with RoCE v2"},
      {{"link.ecn_", "congestion."}, wire.ecn, "link.ecn=true, unless something else sends CNPs"},
      {{"link.uplink", "link.oversubscription", "link.routing"},
       is_tree,
       "a fabric that is a tree"},
      {{"link.stall_warning"}, wire.has_lanes(), "link.priorities=true"},
      {{"link.priorities=false"}, !wire.has_lanes(), "no key that implies priorities, as ecn does"},
      {{"link.shared_buffer_alpha"}, shares, "link.shared_buffer_bytes"},
      {{"link.switch_buffer"}, !shares, "link.shared_buffer_bytes=0"},
  };
  for (const std::string& setting : settings) {
    const auto unmet = std::ranges::find_if(needs, [&](const Need& need) {
      return !need.is_met && std::ranges::any_of(need.prefixes, [&](std::string_view prefix) {
        return setting.starts_with(prefix);
      });
    });
    if (unmet != needs.end() && setting != "link.ecn=false")
      fmt::print(stderr, "hcasim: warning: --set {} needs {}\n", setting, unmet->what);
  }
}

}  // namespace hcasim::runner
