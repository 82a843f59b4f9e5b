#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The shipped profiles and scenarios, as the command shows them.
namespace hcasim::runner {

/// A table with a row for each profile.
std::string adapter_list();

std::filesystem::path scenario_folder();
std::vector<std::string> example_names();
/// A line for each example, with the comment that it starts with.
std::string example_list();
std::string example_text(const std::string& name);

}  // namespace hcasim::runner
