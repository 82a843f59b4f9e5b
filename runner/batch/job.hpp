#pragma once

#include <filesystem>
#include <memory>

#include "runner/scenario/loader.hpp"

namespace hcasim::runner {

/// What reports say of a run before it starts.
struct RunTitle {
  /// Its place among all the runs of the command, before they are shared out to shards.
  size_t index = 0;
  size_t total = 0;
  std::string file;
  /// The scenario's name, behind the folders that lie between a DIR argument and its file.
  std::string scenario;
  std::string adapter;
  /// Keys and values, in the sweep's order.
  std::vector<std::pair<std::string, std::string>> sweep;

  /// "connectx-5 mtu=256"
  std::string variant() const;
};

/// One scenario, at one point of its sweep, on one adapter.
struct Job {
  RunTitle title;
  /// Why it cannot run, if that is known already. Then the rest is not set.
  std::string refusal;
  std::shared_ptr<const ScenarioSource> source;
  size_t point = 0;
  /// Without the scenario's changes.
  std::shared_ptr<const AdapterProfile> adapter;
};

struct Selection {
  /// Files, and folders to search for .yaml and .yml files.
  std::vector<std::string> paths;
  /// They replace each scenario's list.
  std::vector<std::string> adapters;
  /// As `--set` takes them.
  std::vector<std::string> settings;
  std::optional<std::string> seed;
  /// "K/N", with K from 1 to N.
  std::string shard = "1/1";
};

/// Reads and checks every scenario. A bad file becomes a job with a refusal, and stops no other.
std::vector<Job> plan_jobs(const Selection& selection);

}  // namespace hcasim::runner
