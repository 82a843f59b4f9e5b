#include "runner/config/installation.hpp"

namespace hcasim::runner {
namespace {

std::filesystem::path& stated_folder() {
  static std::filesystem::path folder;
  return folder;
}

}  // namespace

void use_data_folder(std::filesystem::path folder) { stated_folder() = std::move(folder); }

std::filesystem::path data_folder() {
  if (!stated_folder().empty()) return stated_folder();
  const std::filesystem::path command = std::filesystem::read_symlink("/proc/self/exe");
  return command.parent_path().parent_path() / "share" / "hcasim";
}

}  // namespace hcasim::runner
