#pragma once

#include <filesystem>

namespace hcasim::runner {

/// share/hcasim beside the command's folder: the shipped `adapters` and `scenarios`.
std::filesystem::path data_folder();
/// Changes what `data_folder` gives, for a program that is not the installed command.
void use_data_folder(std::filesystem::path folder);

}  // namespace hcasim::runner
