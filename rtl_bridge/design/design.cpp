#include "rtl_bridge/design/design.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "rtl_bridge/errors.hpp"

namespace hcasim::rtl {
namespace {

namespace fs = std::filesystem;

/// The first line that the command prints. Its standard error is ours.
std::string line_from(std::vector<std::string> command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::system_category());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string text;
  for (char letter = 0; read(ends[0], &letter, 1) == 1 && letter != '\n';) text += letter;
  close(ends[0]);

  if (error != 0) throw Refusal(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0 || text.empty()) throw Refusal("the block does not build; the reason is above");
  return text;
}

/// Someone may have edited the shipped sources since the last full build.
bool is_current(const fs::path& library, const fs::path& data) {
  if (!fs::exists(library)) return false;
  const auto is_newer = [built = fs::last_write_time(library)](const fs::directory_entry& source) {
    return source.last_write_time() > built;
  };
  return std::ranges::none_of(fs::directory_iterator(data / "blocks"), is_newer) &&
         std::ranges::none_of(fs::directory_iterator(data / "kit"), is_newer);
}

fs::path library_for(const Choice& choice, const fs::path& prefix) {
  if (choice.prebuilt()) return fs::absolute(choice.files.front());
  const fs::path data = prefix / "share" / "hcasim_rtl";
  std::vector<std::string> command{data / "kit" / "hcasim-verilate"};
  if (!choice.top.empty()) command.insert(command.end(), {"--top-module", choice.top});
  command.insert(command.end(), choice.build_options.begin(), choice.build_options.end());
  if (!choice.shipped.empty()) {
    fs::path library = prefix / "lib" / "hcasim_rtl" / (choice.shipped + ".so");
    if (command.size() == 1 && is_current(library, data)) return library;
    command.push_back(fs::weakly_canonical(data / "blocks" / (choice.shipped + ".sv")));
  }
  for (const std::string& file : choice.files) command.push_back(fs::absolute(file));
  return line_from(std::move(command));
}

const abi::Module& load_module(const fs::path& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Refusal(dlerror());
  const auto* module = static_cast<const abi::Module*>(dlsym(library, abi::kSymbol));
  if (module == nullptr || module->version != abi::kVersion) {
    throw Refusal(fmt::format("{} is no block for this hcasim; build it with hcasim_add_rtl_block",
                              path.string()));
  }
  return *module;
}

}  // namespace

Design load_design(Choice choice, const fs::path& prefix) {
  const fs::path path = library_for(choice, prefix);
  return {.choice = std::move(choice), .module = &load_module(path), .library = path};
}

const abi::Module& module_for_instance(const Design& design) {
  if (!design.module->uses_vpi) return *design.module;
  // It stays open, since dlopen takes a name that it has seen for the same library.
  const fs::path copy = fmt::format("/proc/self/fd/{}", memfd_create("block", MFD_CLOEXEC));
  std::error_code error;
  if (!fs::copy_file(design.library, copy, fs::copy_options::overwrite_existing, error)) {
    throw Refusal(fmt::format("cannot copy {} for a further instance that uses VPI: {}",
                              design.library.string(), error.message()));
  }
  return load_module(copy);
}

}  // namespace hcasim::rtl
