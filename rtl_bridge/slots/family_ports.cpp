#include "rtl_bridge/slots/family_ports.hpp"

#include <fmt/core.h>

namespace hcasim::rtl {

void FamilyPorts::strap(const Family& family) {
  const auto all = families();
  family_.set(std::ranges::find(all, &family) - all.begin());
}

void FamilyPorts::refuse(Feature feature) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"mlx4", "mlx5", "blueflame", "arming", "resize",
                                       "timestamps", "scatter", "raw_ethernet", "compression"});
  throw Refusal(
      fmt::format("this run needs the feature '{}', which the block lacks (bit {} of "
                  "features_o)",
                  kNames[raw(feature)], raw(feature)));
}

}  // namespace hcasim::rtl
