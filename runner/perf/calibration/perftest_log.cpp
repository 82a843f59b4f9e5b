#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "runner/perf/calibration/source.hpp"

namespace hcasim::runner::perf {
namespace {

constexpr uintmax_t kLongestLog = 16 << 20;
/// Below this size the message rate is printed with more digits than the bandwidth.
constexpr double kLeastForBandwidth = 8192;

/// Follows perftest's output line by line, and passes over whatever else is in it.
class LogReader {
 public:
  LogReader(const Options& hardware, Source& source) : hardware_(hardware), source_(source) {}

  void read(const std::string& line, Place place) {
    const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
    if (has("BW Test") || has("Latency Test")) {
      begin_test(line, place);
    } else if (has("#bytes")) {
      if (!series_) refuse(place, "this table has no title such as 'RDMA_Write BW Test' above it");
      // Tests that run for a duration print only t_avg.
      latency_column_ = has("t_typical") ? 4 : 2;
      gbps_per_unit_ = has("Gb/sec") ? 1 : (1 << 20) * 8 / 1e9;
      in_table_ = true;
    } else if (in_table_) {
      read_row(line);
    } else if (series_) {
      read_settings(line);
    }
  }

  void finish() {
    if (series_ && !series_->samples.empty()) source_.series.push_back(*series_);
    series_.reset();
    in_table_ = false;
  }

 private:
  void begin_test(const std::string& title, Place place) {
    finish();
    const auto has = [&](const char* text) { return title.find(text) != std::string::npos; };
    series_ = Series{place, hardware_, Path::direct};
    Options& options = series_->options;
    for (const auto& [word, verb] :
         {std::pair("RDMA_Write ", "write"), std::pair("Send ", "send"),
          std::pair("RDMA_Read ", "read"), std::pair("Atomic ", "atomic")}) {
      if (has(word)) options.test = fmt::format("{}_{}", verb, has("BW Test") ? "bw" : "lat");
    }
    if (options.test.empty() || has("Multicast")) refuse(place, "hcasim perf has no such test");
    options.bidirectional = has("Bidirectional");
  }

  void read_settings(const std::string& line) {
    static constexpr std::pair<const char*, std::string Options::*> kLabels[] = {
        {"Number of qps", &Options::qps},
        {"Connection type", &Options::connection},
        {"TX depth", &Options::tx_depth},
        {"RX depth", &Options::rx_depth},
        {"Post List", &Options::post_list},
        {"CQ Moderation", &Options::cq_mod},
        {"Mtu", &Options::mtu},
        {"Max inline data", &Options::inline_size},
        {"Link type", &Options::link},
        {"Outstand reads", &Options::outstanding_reads}};
    const size_t start = line.find_first_not_of(" \t");
    const size_t colon = line.find(':');
    if (line.find("Test with events") != std::string::npos) series_->options.events = true;
    if (colon == std::string::npos) return;
    for (const auto& [label, member] : kLabels) {
      if (line.compare(start, std::strlen(label), label) != 0) continue;
      std::string value;
      std::istringstream(line.substr(colon + 1)) >> value;
      series_->options.*member = value.substr(0, value.find('['));
    }
  }

  void read_row(const std::string& line) {
    std::istringstream words(line);
    std::vector<double> row;
    for (double value = 0; words >> value;) row.push_back(value);
    const bool latency = series_->options.test.ends_with("lat");
    if (row.size() <= (latency ? latency_column_ : 4) || row[0] < 1 || row[0] > 1 << 30) return;
    Sample sample{Figure::t_typical_us, static_cast<uint32_t>(row[0]), row[latency_column_]};
    if (!latency && row[0] < kLeastForBandwidth) {
      sample = {Figure::msg_rate_mpps, sample.bytes, row[4]};
    } else if (!latency) {
      sample = {Figure::bw_gbps, sample.bytes, row[3] * gbps_per_unit_};
    }
    if (sample.value > 0) series_->samples.push_back(sample);
  }

  const Options& hardware_;
  Source& source_;
  std::optional<Series> series_;
  bool in_table_ = false;
  size_t latency_column_ = 0;
  double gbps_per_unit_ = 1;
};

}  // namespace

void read_perftest_log(const std::filesystem::path& file, const Options& hardware, Source& source) {
  Place place = Place::in(file);
  std::ifstream stream(file);
  std::string text(kLongestLog + 1, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (stream.bad() || !stream.is_open()) {
    refuse(place, fmt::format("cannot be read: {}", std::strerror(errno)));
  }
  text.resize(stream.gcount());
  if (text.size() > kLongestLog) refuse(place, "a log may have at most 16 MiB");
  if (text.find('\0') != std::string::npos) {
    refuse(place, "this is not UTF-8 text; if it was saved as UTF-16, convert it with iconv");
  }

  const size_t before = source.series.size();
  LogReader reader(hardware, source);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    reader.read(line, {place.source, ++place.line});
  reader.finish();
  if (source.series.size() == before) {
    refuse({place.source}, "no table of perftest is in it; keep all that the program printed");
  }
}

}  // namespace hcasim::runner::perf
