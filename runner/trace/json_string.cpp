#include "runner/trace/json_string.hpp"

#include <nlohmann/json.hpp>

namespace hcasim::runner {

std::string json_string(std::string_view text) {
  using nlohmann::json;
  std::string quoted = json(text).dump(-1, ' ', false, json::error_handler_t::replace);
  for (size_t at = 0; (at = quoted.find('<', at)) != quoted.npos;) quoted.replace(at, 1, "\\u003c");
  return quoted;
}

}  // namespace hcasim::runner
