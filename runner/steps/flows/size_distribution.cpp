#include "runner/steps/flows/size_distribution.hpp"

#include <fmt/core.h>

#include <cmath>

#include "runner/steps/flows/columns.hpp"

namespace hcasim::runner {

/// From Alizadeh et al., "Data Center TCP" (SIGCOMM 2010), as pFabric's simulations count it: in
/// segments of 1,460 bytes.
SizeDistribution SizeDistribution::web_search() {
  SizeDistribution sizes;
  sizes.points_ = {{6, 0.15},  {13, 0.2},   {19, 0.3},   {33, 0.4},    {53, 0.53}, {133, 0.6},
                   {667, 0.7}, {1333, 0.8}, {3333, 0.9}, {6667, 0.97}, {20000, 1}};
  for (Point& point : sizes.points_) point.size *= 1460;
  return sizes;
}

SizeDistribution SizeDistribution::read(const Node& source) {
  if (same_name(source.scalar("web_search, or the name of a file"), "web_search")) {
    return web_search();
  }
  SizeDistribution sizes;
  std::vector<Point>& points = sizes.points_;
  Place last;
  const Place file = read_columns(source, [&](std::span<Node> cells) {
    const bool is_first = std::exchange(last, cells.front().place).line == 0;
    // Homa's files start with their mean.
    if (is_first && cells.size() == 1) return;
    if (cells.size() != 2 && cells.size() != 3) {
      refuse(last, "expected a size and the share of the flows up to it, as in '10000 0.15'");
    }
    cells.front().key = "size";
    cells.back().key = "share";
    const Point point{type::real(0, kLargestFlow).read_bounded_real(cells.front()),
                      type::real(0, 100).read_bounded_real(cells.back())};
    if (!points.empty() && (point.size < points.back().size || point.share < points.back().share)) {
      refuse(last,
             "the size or the share is below the one before; a cumulative distribution rises");
    }
    points.push_back(point);
  });
  if (points.empty()) refuse(file, "it has no sizes; give lines such as '10000 0.15'");
  const double whole = points.back().share;
  // Tables that were summed up in floating point miss the end by a little.
  if (std::abs(whole - 1) > 1e-4 && std::abs(whole - 100) > 1e-2) {
    refuse(last, fmt::format("the last share is {}; it must be 1, or 100 for percent", whole));
  }
  for (Point& point : points) point.share /= whole;
  if (sizes.mean() == 0) refuse(file, "all its flows have 0 bytes; the size is the first column");
  return sizes;
}

double SizeDistribution::mean() const {
  double sum = 0;
  Point before{points_.front().size, 0};
  for (const Point& point : points_) {
    sum += (before.size + point.size) / 2 * (point.share - before.share);
    before = point;
  }
  return sum;
}

double SizeDistribution::quantile(double share) const {
  const auto above = std::ranges::lower_bound(points_, share, {}, &Point::share);
  if (above == points_.begin()) return above->size;
  const Point& below = *std::prev(above);
  return std::lerp(below.size, above->size, (share - below.share) / (above->share - below.share));
}

}  // namespace hcasim::runner
