#pragma once

#include <string>

#include "runner/decode/logged_cqe.hpp"

namespace hcasim::runner::decode {

/// Appends a paragraph with the CQE's status, fields and known causes.
void explain_as_text(const LoggedCqe& cqe, std::string& out);

/// Appends the same as a JSON object, on one line.
void explain_as_json(const LoggedCqe& cqe, std::string& out);

}  // namespace hcasim::runner::decode
