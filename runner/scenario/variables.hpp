#pragma once

#include "runner/config/expansion.hpp"

namespace hcasim::runner {

/// Replaces each `$name` with that entry of the document's `vars`, which can use those before it.
void substitute_variables(Node& document, ExpansionBudget& budget);
/// Refuses a name that is not in the document's `vars`.
void require_variable(const Node& document, std::string_view name, Place use);

}  // namespace hcasim::runner
