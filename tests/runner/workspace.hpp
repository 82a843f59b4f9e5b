#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace hcasim::runner {

inline std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

/// Runs each test in an empty folder of its own.
class Workspace : public testing::Test {
 protected:
  struct Ended {
    int status;
    std::string out;
    std::string err;
  };

  Workspace() {
    std::string pattern = testing::TempDir() + "hcasim-XXXXXX";
    folder_ = mkdtemp(pattern.data());
    std::filesystem::current_path(folder_);
  }
  ~Workspace() override {
    std::filesystem::current_path(before_);
    std::filesystem::remove_all(folder_);
  }

  static void write(const std::filesystem::path& file, std::string_view text) {
    if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
  }

  static Ended hcasim(const std::string& arguments) {
    const int status = std::system(("'" HCASIM_COMMAND "' >.out 2>.err " + arguments).c_str());
    return {WEXITSTATUS(status), contents_of(".out"), contents_of(".err")};
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

}  // namespace hcasim::runner
