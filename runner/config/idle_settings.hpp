#pragma once

#include "model/fabric/topology.hpp"
#include "model/profile/profile.hpp"

namespace hcasim::runner {

/// Says on stderr which `--set KEY=VALUE` cannot act on this fabric, and what it needs.
void warn_of_idle_settings(const std::vector<std::string>& settings, const AdapterProfile& profile,
                           LinkType link, Topology topology);

}  // namespace hcasim::runner
