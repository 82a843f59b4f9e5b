#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hcasim::runner::perf {

/// The command line of `hcasim perf`, as typed. What is empty takes perftest's default.
struct Options {
  std::string test;

  std::string adapter = "connectx-5";
  std::string link;
  std::string rate;
  std::string pcie;
  /// KEY=VALUE, for the profile.
  std::vector<std::string> settings;
  std::string hosts;
  std::string pattern;
  std::string fabric;
  std::string seed;
  std::string loss;

  std::string size;
  bool all_sizes = false;
  std::string iterations;
  std::string mtu;
  std::string inline_size;
  std::string connection;
  std::string qps;
  std::string tx_depth;
  std::string rx_depth;
  std::string post_list;
  std::string cq_mod;
  std::string outstanding_reads;
  std::string atomic_type;
  bool bidirectional = false;
  bool events = false;
  bool use_srq = false;

  std::string cores;
  std::string sges;
  std::string regions;
  std::string region_size;
  bool no_blueflame = false;

  std::string sizes;
  std::string scale;
  std::string load;
  std::string flow_file;
  std::string classes;
  std::string csv;
  /// The first option that was given and that only perftest's tests have.
  std::string perftest_option;

  bool breakdown = false;
  bool report_gbits = false;
  bool json = false;
};

}  // namespace hcasim::runner::perf
