#pragma once

#include "model/congestion/congestion_control.hpp"
#include "model/fabric/routing/routing.hpp"

/// A plugin for `hcasim --plugin` defines this, and calls `add` on either table. In a program that
/// links the library, the tables are `hcasim::congestion_controls()` and `hcasim::routings()`.
extern "C" [[gnu::visibility("default")]] void hcasim_add_policies(
    hcasim::Policies<hcasim::MakeCongestionControl>& controls,
    hcasim::Policies<hcasim::MakeRouting>& routings);
