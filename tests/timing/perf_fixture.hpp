#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tests/runner/workspace.hpp"

namespace hcasim::runner {

/// Runs `hcasim perf` as a user would.
class Perf : public Workspace {
 protected:
  static nlohmann::json rows(const std::string& arguments) {
    const Ended ended = hcasim("perf --json " + arguments);
    EXPECT_EQ(ended.status, 0) << arguments << ": " << ended.err;
    return nlohmann::json::parse(ended.out);
  }
  static nlohmann::json row(const std::string& arguments) { return rows(arguments).at(0); }

  static double latency(const std::string& arguments) {
    return row(arguments + " -n 10").at("t_typical_us");
  }
  static double gbps(const std::string& arguments) { return row(arguments).at("bw_gbps"); }
  static double mpps(const std::string& arguments) { return row(arguments).at("msg_rate_mpps"); }
};

inline auto between(double least, double most) {
  return testing::AllOf(testing::Ge(least), testing::Le(most));
}

inline auto within_percent(double percent, double expected) {
  return testing::DoubleNear(expected, expected * percent / 100);
}

}  // namespace hcasim::runner
