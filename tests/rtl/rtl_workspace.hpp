#pragma once

#include "tests/runner/workspace.hpp"

namespace hcasim::runner {

/// A folder with a copy of the shipped blocks in `my`, the examples, and an empty cache.
class RtlWorkspace : public Workspace {
 protected:
  struct Edit {
    std::string file;
    std::string from;
    std::string to;
  };

  RtlWorkspace() {
    namespace fs = std::filesystem;
    fs::copy(HCASIM_SOURCE_DIR "/rtl_bridge/blocks", "my");
    fs::copy(HCASIM_SOURCE_DIR "/configs/scenarios/examples", ".");
    lend_runtime("cache");
    setenv("HCASIM_CACHE_DIR", fs::absolute("cache").c_str(), 1);
  }

  /// Spares the test compiling Verilator's runtime, which the build has done.
  static void lend_runtime(const std::filesystem::path& cache) {
    create_directories(cache / "rtl");
    for (const auto& entry : std::filesystem::directory_iterator(HCASIM_CACHE_DIR "/rtl")) {
      if (entry.is_directory()) create_symlink(entry, cache / "rtl" / entry.path().filename());
    }
  }

  static void edit(const Edit& change) {
    std::string text = contents_of("my/" + change.file);
    const size_t at = text.find(change.from);
    ASSERT_NE(at, std::string::npos) << change.file << " lacks: " << change.from;
    write("my/" + change.file, text.replace(at, change.from.size(), change.to));
  }

  /// All that the command printed.
  static std::string expect_status(int status, const std::string& arguments) {
    const Ended ended = hcasim("run " + arguments);
    EXPECT_EQ(ended.status, status) << ended.out << ended.err;
    return ended.out + ended.err;
  }
};

}  // namespace hcasim::runner
