#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runner/config/node.hpp"

namespace hcasim::runner {

struct Choice {
  template <class T>
  Choice(std::string_view choice_name, T choice_value)
      : name(choice_name), value(static_cast<uint64_t>(choice_value)) {}

  std::string_view name;
  uint64_t value;
};

/// The names that a value can have. Case, '-' for '_' and the prefix from C make no difference.
struct Choices {
  /// Such as "opcode".
  std::string_view what;
  /// In lower case, such as "ibv_wr_".
  std::string_view prefix;
  /// The first name of a value is the one that is shown.
  std::vector<Choice> all;

  uint64_t read(const Node& node) const;
  /// Empty if the value has none.
  std::string_view name_of(uint64_t value) const;
};

/// In lower case, with '_' for '-' and ' '.
std::string fold_name(std::string_view name);
/// Whether they fold to the same.
bool same_name(std::string_view a, std::string_view b);

/// "unknown key 'mut'; did you mean 'mtu'?"
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string_view>& known);

}  // namespace hcasim::runner
