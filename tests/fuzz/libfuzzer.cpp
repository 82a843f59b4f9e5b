// Presents a target to libFuzzer.

#include <string>

#include "tests/fuzz/support/files.hpp"

/// `--seeds=DIRECTORY` writes the seeds there first. libFuzzer ignores options with two dashes.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view kOption = "--seeds=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (!argument.starts_with(kOption)) continue;
    const std::filesystem::path directory = argument.substr(kOption.size());
    for (int number = 0; const auto& seed : hcasim::fuzz::seeds()) {
      hcasim::fuzz::write_input(directory / ("seed-" + std::to_string(number++)), seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hcasim::fuzz::run({data, size});
  return 0;
}
