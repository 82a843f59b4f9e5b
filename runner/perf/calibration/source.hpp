#pragma once

#include <filesystem>
#include <map>

#include "runner/config/keys.hpp"
#include "runner/perf/options.hpp"

namespace hcasim::runner::perf {

/// What lay between the two adapters.
enum class Path : uint8_t { direct, loopback, switches, unknown };

/// A column of perftest's output, under its name in `--json`.
enum class Figure : uint8_t { t_typical_us, t_min_us, bw_gbps, msg_rate_mpps };

std::string_view name(Figure figure);
inline bool is_latency(Figure figure) { return figure <= Figure::t_min_us; }

struct Sample {
  Figure figure;
  uint32_t bytes;
  double value;
};

/// One run of one perftest program.
struct Series {
  Place place;
  Options options;
  Path path = Path::unknown;
  /// Why the source itself is in doubt here. Such figures are shown, but not fitted.
  std::string doubt;
  std::vector<Sample> samples;
};

/// The measurements of one set of machines.
struct Source {
  std::string name;
  std::string origin;
  /// The errors, in percent, that must not be exceeded; by the names that `summarise` gives.
  std::map<std::string, double> limits;
  std::vector<Series> series;
};

/// The files of configs/measurements, in order.
std::vector<Source> shipped_sources();
Source read_source(const std::filesystem::path& file);
/// Adds each table in what perftest printed. `hardware` has what its header does not tell.
void read_perftest_log(const std::filesystem::path& file, const Options& hardware, Source& source);

}  // namespace hcasim::runner::perf
