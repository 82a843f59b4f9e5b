#include "runner/cli/plugins.hpp"

#include <CLI/CLI.hpp>
#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "hcasim/policies.hpp"
#include "runner/input_error.hpp"

namespace hcasim::runner {
namespace {

void load_plugin(const std::string& file) {
  if (file.empty()) throw InputError("--plugin: is empty");
  // With a bare name, dlopen would search the system's folders. It stays loaded for good.
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError(fmt::format("--plugin: {}", dlerror()));
  void* entry = dlsym(library, "hcasim_add_policies");
  if (entry == nullptr) {
    throw InputError(fmt::format(
        "--plugin: {} has no hcasim_add_policies; define it as <hcasim/policies.hpp> declares it",
        file));
  }
  reinterpret_cast<decltype(&hcasim_add_policies)>(entry)(congestion_controls(), routings());
}

}  // namespace

void add_plugin_option(CLI::App& command) {
  const auto load_all = [](const std::vector<std::string>& files) {
    for (const std::string& file : files) load_plugin(file);
  };
  command
      .add_option_function<std::vector<std::string>>("--plugin", load_all,
                                                     "Load your own congestion control or routing")
      ->type_name("FILE.so")
      ->allow_extra_args(false);
}

}  // namespace hcasim::runner
