#pragma once

#include <string>

namespace hcasim::runner::decode {

/// Explains each CQE of the log at `path`, or of standard input for "-", on standard output.
/// Throws InputError if the log cannot be read or has no CQE.
void decode_log(const std::string& path, bool as_json);

}  // namespace hcasim::runner::decode
