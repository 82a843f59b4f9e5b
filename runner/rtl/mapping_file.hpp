#pragma once

#include <filesystem>

#include "rtl_bridge/design/mapping.hpp"

namespace hcasim::runner {

/// Reads a peer's mapping, and tries each of its expressions. Throws an InputError.
rtl::Mapping read_mapping(const std::filesystem::path& file);

}  // namespace hcasim::runner
