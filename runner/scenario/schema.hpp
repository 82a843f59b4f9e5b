#pragma once

#include <string>

// JSON Schemas (draft 7) from the parser's own tables. They check each key by itself; whether the
// keys fit together and the names are declared, only the parser knows.
namespace hcasim::runner {

std::string scenario_schema();
std::string profile_schema();

}  // namespace hcasim::runner
