#pragma once

#include <string>

namespace hcasim::runner {

/// Every key of scenarios and profiles, from the parser's own tables, as a page of the manual.
std::string reference_page();

}  // namespace hcasim::runner
