#pragma once

#include "runner/config/keys.hpp"

namespace hcasim::runner {

inline constexpr uint64_t kLargestFlow = 1ULL << 40;

/// The sizes of flows: a cumulative distribution, straight between its points.
class SizeDistribution {
 public:
  SizeDistribution() = default;
  /// All flows have this size.
  explicit SizeDistribution(uint64_t bytes) : points_{{static_cast<double>(bytes), 1}} {}
  /// `source` is "web_search", or names a file.
  static SizeDistribution read(const Node& source);

  double mean() const;
  /// The size that this share of the flows does not exceed.
  double quantile(double share) const;

 private:
  struct Point {
    double size;
    double share;
  };

  static SizeDistribution web_search();

  /// The last has a share of 1.
  std::vector<Point> points_;
};

template <>
struct Codec<SizeDistribution> {
  static void read(const Key&, const Node& node, Reading&, SizeDistribution& out) {
    out = SizeDistribution::read(node);
  }
};

}  // namespace hcasim::runner
