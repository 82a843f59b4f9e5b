#pragma once

#include <filesystem>

#include "tests/fuzz/target.hpp"

namespace hcasim::fuzz {

Input read_input(const std::filesystem::path& file);
void write_input(const std::filesystem::path& file, ConstBytes input);

}  // namespace hcasim::fuzz
