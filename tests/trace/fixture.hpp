#pragma once

#include <fmt/core.h>

#include "tests/runner/workspace.hpp"

namespace hcasim::runner {

/// A workspace with the shipped examples and this folder's scenarios in it.
class TraceFixture : public Workspace {
 protected:
  TraceFixture() {
    std::filesystem::copy(HCASIM_SOURCE_DIR "/configs/scenarios/examples", ".");
    std::filesystem::copy(HCASIM_SOURCE_DIR "/tests/trace/scenarios", ".");
  }

  /// The command must succeed. Returns its stdout.
  static std::string run(const std::string& arguments) {
    const Ended ended = hcasim("run " + arguments);
    EXPECT_EQ(ended.status, 0) << arguments << '\n' << ended.out << ended.err;
    return ended.out;
  }

  static std::string output_of(const std::string& command) {
    EXPECT_EQ(std::system(("(" + command + ") >.out 2>.err").c_str()), 0) << contents_of(".err");
    return contents_of(".out");
  }

  static std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
  }
};

}  // namespace hcasim::runner
