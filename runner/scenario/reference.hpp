#pragma once

#include <string>

namespace hcasim::runner {

/// docs/scenario-keys.md: every key of scenarios and profiles, from the parser's own tables.
std::string reference_page();

}  // namespace hcasim::runner
