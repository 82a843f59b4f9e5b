#pragma once

#include <filesystem>

namespace hcasim::runner {

/// Verilator's FST writer does not report a failed write. This throws InputError if the file that
/// it has closed is not whole.
void check_waves_are_whole(const std::filesystem::path& file);

}  // namespace hcasim::runner
